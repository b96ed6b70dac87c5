"""Rule packs and the canary."""
