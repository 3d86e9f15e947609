"""The command line: parse arguments, call, print. Commands import their work late, so that help is instant."""
