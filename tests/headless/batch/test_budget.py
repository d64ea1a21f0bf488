from hypothesis import given
from hypothesis import strategies as st

from watchbill.headless.batch.budget import Budget


@given(st.floats(0.01, 100), st.integers(1, 8), st.lists(st.floats(0, 5), max_size=40))
def test_jobs_that_keep_to_their_shares_keep_to_the_cap(cap, concurrency, costs):
    budget, running = Budget(cap), []
    for cost in costs:
        while len(running) < concurrency and (share := budget.reserve(concurrency - len(running))):
            running.append(share)
        assert budget.spent + sum(running) <= cap + 1e-6
        if not running:
            assert budget.spent >= cap - 1e-6
            return
        share = running.pop(0)
        budget.settle(share, min(cost, share))
