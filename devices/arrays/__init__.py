"""From the channels of a microphone array to one clear voice, and its direction."""
