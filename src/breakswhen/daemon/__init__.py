"""A reviewer for many repositories that polls, queues durably and keeps within one allowance.

poller -> triggers -> queue -> runner -> bot.handler, with the ledger between the runner and any model.
"""
