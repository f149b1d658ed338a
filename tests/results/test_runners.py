import pytest

from stackd.events.inbound import Ran
from stackd.workspace import results
from tests.support.runners import PROJECTS, write


@pytest.mark.parametrize("project", PROJECTS.values(), ids=PROJECTS)
def test_each_test_has_a_result_before_and_after_the_fix(project, tmp_path):
    ran, start = results.run(project.command, project.make(tmp_path), 120)
    assert start == {project.failing: "failed"} | dict.fromkeys(project.passing, "passed")
    ran = Ran(**results.compare(ran, start, None))
    assert (ran.status, ran.objection, ran.tests.failing) == ("failed", "", [project.failing])

    ran, now = results.run(project.command, write(tmp_path, project.fix), 120)
    assert now == dict.fromkeys(start, "passed")
    ran = Ran(**results.compare(ran, now, start))
    assert (ran.status, ran.tests.total, ran.tests.failed) == ("passed", 3, 0)
