import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from keymill.text.arrays import KeyTable, number, top

keys = st.lists(st.integers(0, 2**64 - 1) | st.integers(0, 5))


@given(keys, keys)
def test_a_table_finds_what_a_list_finds(held, sought):
    rows = sorted(set(held))
    found = KeyTable.of(np.array(held, np.uint64)).find(np.array(sought + held, np.uint64))
    assert found.tolist() == [rows.index(key) if key in rows else -1 for key in sought + held]


@given(keys)
def test_keys_are_numbered_in_order_of_appearance(values):
    distinct = list(dict.fromkeys(values))
    numbers, first = number(np.array(values, np.uint64))
    assert numbers.tolist() == [distinct.index(value) for value in values]
    assert first.tolist() == [values.index(value) for value in distinct]


@given(st.lists(st.tuples(st.integers(0, 3), st.floats(width=32, allow_nan=False))), st.integers(1, 4))
def test_top_agrees_with_sorting_each_group(items, k):
    expected = []
    for group in range(4):
        rows = [row for row, item in enumerate(items) if item[0] == group]
        expected += sorted(rows, key=lambda row: -items[row][1])[:k]
    groups, scores = np.array([g for g, _ in items], np.int64), np.array([s for _, s in items])
    assert top(groups, scores, k).tolist() == expected
