"""What a pull request holds besides its change: our stored state, mutes, linked issues and what people said.

Nothing here writes to a forge. That is the job of `bot`.
"""
