"""The yardstick: DuckDB only pairs calls with results, and writes Parquet."""

import sys

import duckdb

BLOCKS = """[{"type":"VARCHAR","id":"VARCHAR","name":"VARCHAR","input":"JSON",
              "tool_use_id":"VARCHAR","is_error":"BOOLEAN","content":"VARCHAR"}]"""
QUERY = f"""
WITH blocks AS MATERIALIZED (
  SELECT sessionId, timestamp,
         unnest(from_json(message.content, '{BLOCKS}'), recursive := true)
  FROM read_json($logs, format = 'newline_delimited', ignore_errors = true,
                 columns = {{sessionId: 'VARCHAR', timestamp: 'VARCHAR',
                             message: 'STRUCT(content JSON)'}})
  WHERE starts_with(message.content, '['))
SELECT DISTINCT ON (c.id) c.sessionId, c.timestamp, c.id, c.name,
       left(c.input, 2000) AS input, r.is_error, left(r.content, 1000) AS result
FROM blocks c LEFT JOIN blocks r ON r.tool_use_id = c.id WHERE c.type = 'tool_use'
"""

if __name__ == "__main__":
    folder, out = sys.argv[1:]
    duckdb.execute(
        f"COPY ({QUERY}) TO $out (FORMAT parquet, COMPRESSION zstd)",
        {"logs": f"{folder}/**/*.jsonl", "out": out},
    )
