from stackd.frames.frame import Frame
from stackd.frames.tree import Tree


def test_open_frames_keep_their_order_when_an_old_one_joins_them():
    tree = Tree()
    a, b, _ = (
        tree.add(Frame(id=name, title=name, session=session, status=status))
        for name, session, status in (
            ("a", "other", "planned"),
            ("b", "mine", "blocked"),
            ("c", "mine", "planned"),
        )
    )
    tree.update(b, status="in_progress")
    assert [frame.id for frame in tree.open_tasks("mine")] == ["b", "c"]
    tree.update(a, session="mine")
    assert [frame.id for frame in tree.open_tasks("mine")] == ["a", "b", "c"]
    assert tree.open_tasks("other") == []
