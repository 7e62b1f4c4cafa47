"""The front door for CI: one event goes to the bot, and what came of it to the job's log and outputs."""
