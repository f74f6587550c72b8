from offline_sim.training.validation import allocate_matches


def test_allocate_matches_repeated_opponent_shares_its_minimum():
    single, repeated = object(), object()
    assert allocate_matches([single, repeated, repeated, repeated], 4) == [4, 2, 2, 2]


def test_allocate_matches_large_count_is_split_equally():
    single, repeated = object(), object()
    assert allocate_matches([single, repeated, repeated], 31) == [10, 10, 10]
