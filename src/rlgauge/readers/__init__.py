"""Turn training logs and tables into curves.

`load` is the way in, and calls the steps in order:

1. `discover` and `unpack` find the files, and `batch` opens each once.
2. `content` decodes a file; `registry` asks the formats, and one lists its fields as a `log`.
3. `runs`, `names` and `selection` say which logs show one run, whose it is, and if it is wanted.
4. `choose` and `counters` take one return and one x for all runs of a task, and load those as a
   `trace`. `libraries` describes the logs that are known; `fields` judges others by their names.
5. `order` tells a resumed run from a new one, and `convert` makes each a curve in frames.

`scores` has the layouts of final scores, and `dated_results` the tables of `trend`.
"""
