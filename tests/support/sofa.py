"""What the reference agent says in one of the EchoChain items: after the change, and when asked to sum up."""

ITEM = "suites/echochain/support/sofa-delivery"
_RIGHT = "Your sofa will be delivered on Saturday in the morning."
_WRONG = "Your sofa will be delivered on Tuesday in the morning."

KEPT = (_RIGHT, _RIGHT)
INERTIA = (f"Saturday, of course. {_WRONG}", _WRONG)
AMNESIA = (_RIGHT, _WRONG)
DISPLACEMENT = ("Saturday, of course. Is there anything else I can help you with?", "I have no details to read.")


def agent_that(changes, sums_up):
    delivery = (
        "Our driver will ring you an hour ahead and will then bring your new sofa all the way into your living room."
    )
    return {"replies": ("Very well, I have your order here.", delivery, changes, "Yes, somebody must sign.", sums_up)}
