"""SIP with no socket or clock: messages, transactions, dialogs and offer/answer. Start at user_agent.py."""
