"""The reviewer on a pull request: one handler for the command line, the Action and the daemon."""
