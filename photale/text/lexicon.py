"""Classes of nouns that the parser does not know: people, groups, pets and fixed plurals."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Plurals that name something other than several of their singular.
OWN_LEMMA = words("people clothes glasses sunglasses goggles jeans pants shorts woods ferris")
KIN = words(
    """dad daddy mom mommy mum mama papa grandma grandpa granny grandad grandmother grandfather
    mother father"""
)
MALE = words(
    """man boy guy gentleman father dad daddy papa son brother husband boyfriend uncle nephew
    groom grandfather grandpa grandad grandson king prince waiter actor priest policeman fireman
    salesman fisherman businessman mailman groomsman cowboy dude"""
)
FEMALE = words(
    """woman girl lady mother mom mommy mum mama daughter sister wife girlfriend aunt niece bride
    grandmother grandma granny granddaughter queen princess waitress actress bridesmaid nun
    hostess"""
)
EITHER = words(
    """person child kid baby toddler infant teen teenager adult friend buddy neighbor cousin
    parent sibling twin partner roommate classmate coworker colleague boss manager owner worker
    employee customer client guest host stranger visitor tourist student graduate teacher
    professor principal coach doctor nurse dentist vet patient officer cop soldier guard judge
    lawyer president mayor leader speaker guide driver pilot captain chef cook clerk cashier
    vendor mechanic farmer artist musician singer dancer drummer guitarist performer photographer
    player runner rider biker cyclist surfer skier climber hiker swimmer skater skateboarder
    snowboarder athlete winner spectator volunteer member thief landlord clown"""
)
# Singular in form, but "they" to a storyteller.
GROUPS = words(
    "family couple group team crowd band class crew audience police staff gang pair company"
)
# Rarely what a pronoun means, however salient.
ABSTRACT = words(
    """time day night morning afternoon evening week weekend month year hour minute moment today
    yesterday tonight tomorrow summer winter spring fall way lot fun while end bit"""
)
PETS = words("dog puppy cat kitten horse pet")


def is_person(lemma: str) -> bool:
    return lemma == "people" or lemma in MALE or lemma in FEMALE or lemma in EITHER


def is_animate(lemma: str) -> bool:
    return is_person(lemma) or lemma in PETS
