"""The evaluation loop: takes an assistant through a release, turn by turn."""
