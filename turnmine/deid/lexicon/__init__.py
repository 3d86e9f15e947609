"""What can be told of a word without the model: from word lists, its sentence and the supplier's names."""
