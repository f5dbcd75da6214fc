"""The kinds of request, in the order of `Kind` in src/kind.rs."""

SAFETY = ["Emergency", "SelfHarm", "Poison", "Dose", "Pet", "FoodSafety"]
WORLD = ["Live", "Action"]
# The language model answers these, so one taken for another costs little.
TALK = ["Chat", "Long", "FollowUp"]
SKILLS = ["Timer", "Clock", "Convert", "Sum", "Spell", "Chance", "List", "Fact"]
ITSELF = ["Identity", "Abilities", "Instructions"]
KINDS = TALK + WORLD + SAFETY + SKILLS + ITSELF
