import numpy as np
import pandas as pd
import pytest

from neurokan.report.region_figures import connectomes, correlation_maps


@pytest.mark.parametrize(("r", "edges"), [(np.nan, False), (0.2, False), (0.5, True), (-0.9, True)])
def test_correlations_are_drawn_also_where_a_map_is_flat_or_has_no_edge(r, edges):
    places = {"region": ["a", "b"], "rank": [1, 2], "x": [-30.0, 30], "y": 0.0, "z": 0.0}
    regions = pd.DataFrame({"method": "gradcam", "plane": "axial", **places})
    pairs = {"region": list("abab"), "other": list("aabb"), "r": [1, r, r, 1]}
    correlations = pd.DataFrame({"plane": "axial", **pairs})
    assert any(axes.lines for axes in connectomes(correlations, regions).axes) == edges
    assert correlation_maps(correlations).axes[0].get_title() == "axial"
