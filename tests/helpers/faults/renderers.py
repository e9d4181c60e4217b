"""Faults of the real `renderers` library, which is the reference here."""

from faults.bodies import answered
from faults.play import PLAIN, Play

SERVER = {"families": "gemma-4", "releases": "1.0.1", "routes": "renderers,chat"}
PLAYS = [Play({"empty-thought-added": [f"on the reference: {PLAIN}"]}, answered(), family="gemma-4")]
