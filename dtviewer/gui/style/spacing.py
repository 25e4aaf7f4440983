"""The spacing scale and the corner radii, in pixels."""

SPACE_XS = 4
SPACE_S = 8
SPACE_M = 12
SPACE_L = 16
SPACE_XL = 24

CONTROL_RADIUS = 6
CARD_RADIUS = 8
CARD_GAP = 6  # between cards, and around them
CARD_INSET = 2  # keeps an opaque child clear of a card's rounded corners
