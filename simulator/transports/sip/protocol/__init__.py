"""SIP with no socket or clock: messages, transactions, dialogs and offer/answer."""
