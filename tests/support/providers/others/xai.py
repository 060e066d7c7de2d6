"""xAI has no imitation, only its wording: badlogic/pi-mono, packages/ai/src/utils/overflow.ts."""

XAI_OVERFLOW = (
    "This model's maximum prompt length is {window} but the request contains {size} tokens."
)
