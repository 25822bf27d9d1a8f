"""Turn training logs and tables into curves.

`load` is the way in, and calls the steps in order:

1. `discover` and `unpack` find the files, and `batch` reads them all.
2. `content` decodes a file, often into a `table`; `registry` asks each of `formats` to read it.
3. A format gives a `trace` for each series. `fields` and `columns` choose its x and its return.
4. `runs` and `order` say which traces are one run; `names` and `selection` whose it is.
5. `convert` turns each into a curve in frames.

`scores` reads final scores, and `dated_results` the tables of `trend`.
"""
