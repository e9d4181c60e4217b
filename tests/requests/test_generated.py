from route_parity.checks.prompt.conversation import faults
from route_parity.requests import generated


def test_generated_requests_follow_their_seed_and_are_well_formed():
    first = generated.sample(25, 1)
    assert first == generated.sample(25, 1) != generated.sample(25, 2)
    tolerated = {"empty content", "no content", "one role twice", "ends with the assistant"}
    assert not {fault for body in first for fault in faults(body)} - tolerated
