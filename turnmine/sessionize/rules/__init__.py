"""The rules that give a turn its type. `precedence` lists them in order."""
