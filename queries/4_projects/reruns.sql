-- purpose: For each failed command, the call in which it worked: with the same words, or else as a variant that does
--   the same. A new option may be the remedy itself, so such a variant counts only if its folder or variables changed too.
--   `added` holds the variables and sourced files that only this call had, one to a line.
SELECT *, array_to_string(array_sort(array_except(string_to_array(next_setup, chr(10)), string_to_array(setup, chr(10)))), chr(10)) AS added
FROM (SELECT call_id, part, session_id, project, program, family, signature, line, folder, setup, next_id, next_at, next_line, next_folder, next_setup, true AS is_same
      FROM sequels WHERE next_at = repeat_at
      UNION ALL
      SELECT call_id, part, session_id, project, program, family, signature, line, folder, setup, next_id, next_at, next_line, next_folder, next_setup, false AS is_same
      FROM variants WHERE is_command AND (next_family IN (family, replace(family, next_folder || '/', '')) OR has_same_operands)
        AND (is_moved OR NOT adds_option))
-- `git add` shares the blame when its commit fails, and would pass for a mere retry.
WHERE family <> 'git add' OR next_folder <> folder
