"""Twenty chunks of a shop's help centre, and questions in other words. Model-written and model-labelled."""

FACTS = {
    "refunds": "Refunds are paid to the original card within 14 days.",
    "shipping": "Parcels leave the warehouse on the next working day.",
    "students": "Students get ten percent off with a valid campus card.",
    "passwords": "A forgotten password is reset through a link sent by email.",
    "warranty": "Faulty devices are repaired free of charge for two years.",
    "closing": "An account is deleted for good on request to the privacy desk.",
    "customs": "Import duties outside the Union are owed by the recipient.",
    "hours": "The phone line is staffed from eight until six on weekdays.",
    "sizes": "Our shoes run small, so order half a size up.",
    "vouchers": "Gift vouchers expire after 36 months.",
    "invoices": "A tax invoice can be downloaded from the orders page.",
    "newsletter": "Every mailing has an unsubscribe link at the bottom.",
    "allergies": "All snacks are made in a factory that handles peanuts.",
    "recycling": "Old batteries can be handed in at any branch.",
    "parking": "The flagship store has a garage with forty spaces.",
    "careers": "Vacancies are published on the first Monday of the month.",
    "engraving": "Names of up to twelve letters can be engraved on watches.",
    "washing": "Wool garments must be washed cold and dried flat.",
    "assembly": "A fitter can put wardrobes together for a fee.",
    "pets": "Dogs on a lead are welcome in all branches.",
}
PARAPHRASES = {
    "refunds": "When will I get my money back?",
    "passwords": "I cannot log in any more, what now?",
    "warranty": "My gadget broke, who fixes it?",
    "washing": "How should I launder a sweater?",
    "pets": "May I bring my puppy?",
    "careers": "Are you hiring?",
}


def chunk(topic):
    number = list(FACTS).index(topic) + 1
    return (
        f"This is part {number} of the terms. The board last revised part {number} in spring. "
        f"{FACTS[topic]} Earlier wordings of part {number} are void. "
        f"Regional offices hold a signed copy of part {number}."
    )


def retrieved(first=None):
    """Every chunk, by topic, with this one ranked first."""
    return {topic: chunk(topic) for topic in sorted(FACTS, key=lambda topic: topic != first)}


def knows(topic):
    """A ranker that takes this topic's fact for the answer."""
    return lambda query, passages: [float(FACTS[topic] in passage) for passage in passages]
