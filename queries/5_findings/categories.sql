-- purpose: The built-in categories in their order, then those of a user's findings. The first five
--   are the hypothesis under test. `observed_as` names its rows in `observations`.
WITH built_in (category, place, unit) AS (
  VALUES ('denial', 1, 'calls'), ('loop', 2, 'calls'), ('timeout', 3, 'calls'), ('decay', 4, 'threads'),
         ('context', 5, 'threads'), ('slip', 6, 'calls'), ('recurring', 7, 'calls'), ('audit', 8, 'calls')
), found AS (
  SELECT DISTINCT split_part(classifier, '.', 1) AS category FROM finding_rows
)
SELECT category, place, unit, place <= 5 AS is_of_the_five,
       CASE WHEN category = 'audit' THEN 'any' ELSE category END AS observed_as
FROM built_in
UNION ALL
SELECT f.category, 9, 'calls', false, 'any' FROM found f LEFT ANTI JOIN built_in b ON b.category = f.category
