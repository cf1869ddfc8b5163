import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facespace_models.rows import Rows


@given(st.lists(st.integers(-150, 300), max_size=8), st.integers(1, 40))
def test_the_best_rows_are_those_of_a_plain_scan_after_any_changes(changes, count):
    rng, rows, plain = np.random.default_rng(count), Rows(), {}
    for step, change in enumerate(changes):
        added = {(step, i): rng.normal(size=6) for i in range(change)}
        rows.extend(list(added), np.array(list(added.values())))
        plain |= added
        keys = list(plain)
        for position in rng.permutation(len(keys))[: max(-change, 0)]:
            rows.remove(keys[position])
            del plain[keys[position]]
    vector = rng.normal(size=6)
    expected = sorted(plain, key=lambda key: -plain[key] @ vector)[:count]
    assert (len(rows), sorted(rows.best(vector, count))) == (len(plain), sorted(expected))
