import numpy as np
import pytest

from tabpy_visstat import lineup_design, two_target_lineup

PARAMETERS = ["clusters", "points", "sd_trend", "sd_cluster"]


def test_the_default_plan_shows_each_of_540_lineups_once():
    plan = lineup_design()
    assert sorted(plan["lineup"]) == [*range(1, 541)]
    assert len(plan[["dataset", "design"]].drop_duplicates()) == 540


def test_the_data_sets_are_the_studys_18_parameter_sets_three_times():
    sets = lineup_design(output="datasets")
    assert sets.groupby(PARAMETERS)["replicate"].apply(sorted).tolist() == [[1, 2, 3]] * 18
    assert {*sets["sd_trend"]} == {0.25, 0.35, 0.45}
    assert sets.groupby(["clusters", "points"])["sd_cluster"].apply(set).to_dict() == {
        (3, 45): {0.25, 0.3, 0.35},
        (5, 75): {0.2, 0.25, 0.3},
    }
    assert sets["seed"].is_unique


@pytest.mark.parametrize(("participants", "replicates"), [(1, 3), (37, 1), (100, 2), (1201, 3)])
def test_every_participant_and_every_lineup_is_balanced(participants, replicates):
    plan = lineup_design(participants=participants, replicates=replicates, seed=participants)
    levels = plan.groupby("clusters")["sd_cluster"].rank(method="dense")
    each = plan.assign(both=10 * levels + plan["sd_trend"]).groupby("participant")
    distinct = each[["trial", "design", "dataset", "pair", "both"]].nunique()
    assert distinct.to_numpy().tolist() == [[10, 10, 10, 9, 9]] * participants
    assert {*each["clusters"].mean()} == {4}
    assert np.ptp(np.bincount(plan["lineup"] - 1, minlength=180 * replicates)) <= 1


def test_designs_come_in_random_order():
    first = lineup_design(participants=1000).query("trial == 1")["design"].value_counts()
    assert len(first) == 10 and first.between(60, 140).all()


def test_more_participants_extend_the_plan_and_another_seed_changes_it():
    plan = lineup_design(participants=70)
    assert lineup_design(participants=200).head(700).equals(plan)
    assert not lineup_design(participants=70, seed=1)["lineup"].equals(plan["lineup"])


def test_an_assignment_has_the_arguments_that_draw_its_data_set():
    plan = lineup_design(participants=3)
    assert len(plan.merge(lineup_design(output="datasets"))) == 30
    arguments = plan[[*PARAMETERS, "seed"]].to_dict("records")[0]
    assert len(two_target_lineup(**arguments)) == 20 * arguments["points"]
