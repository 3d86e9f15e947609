"""Makes a query in any dialect run on a validation database, where sqlglot's transpiler alone falls short."""
