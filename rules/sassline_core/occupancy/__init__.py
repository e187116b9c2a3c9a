"""Why achieved occupancy is below 100%, and which change is worth making."""
