"""Each row of the manual's table of hosts has its tests, and agrees with what the hosts declare."""

import re

from stackd import host
from tests.support.host import REPO

CLAUDE_RUN = "test_a_run_outlasts_a_compaction_an_open_task_and_work_in_the_background"
CLAUDE_FORK = "test_two_installs_act_once_a_rate_limit_ends_the_turn_and_a_fork_keeps_the_check"
CODEX_RUN = "test_only_approved_hooks_run_and_stackds_run_once"
CODEX_FORK = "test_a_task_is_followed_through_what_has_no_hook_and_into_a_fork"
FALSE_DONE = "test_a_false_done_gets_the_failing_check_through_twelve_productive_rounds"
FOLDED = "test_a_frame_is_folded_and_cost_is_counted_only_where_the_host_can"
LIMITED = "test_an_agents_check_runs_only_where_the_host_can_permit_it_and_tokens_are_limited"
SHOWN_BY = {
    "Continue": [FALSE_DONE],
    "See failed": ["test_failed_commands_push_a_frame_and_a_weakened_check_is_not_done"],
    "Hold a": ["test_plain_chat_is_left_alone_and_a_question_waits_for_the_user"],
    "Show an open": [
        "test_a_question_or_a_permission_prompt_needs_you_until_it_is_answered",
        "test_a_question_or_a_permission_prompt_needs_you_until_its_call_ends",
        "test_an_open_or_dismissed_question_is_not_continued",
        "test_a_dismissed_question_and_a_provider_error_end_supervision",
    ],
    "Show a killed": ["test_a_host_that_is_killed_in_mid_turn_shows_as_stopped"],
    "Stop at": ["test_an_interrupt_ends_a_running_check_and_nothing_is_continued"],
    "Go on": ["test_with_a_frozen_daemon_the_agent_goes_on_after_one_wait"],
    "Take a task": [FALSE_DONE, CLAUDE_FORK],
    "Count tokens": [LIMITED],
    "Count cost": [
        "test_a_run_grants_nothing_ends_at_a_question_and_holds_to_its_cost",
        CODEX_RUN,
        FOLDED,
    ],
    "End a turn": [LIMITED, "test_past_a_limit_the_agent_is_told_to_stop_and_its_tools_are_denied"],
    "Run a check": [LIMITED],
    "Refuse": ["test_a_push_is_refused_only_after_a_continuation_and_unless_it_was_asked_for"],
    "Fold": [FOLDED],
    "Tell the frames": ["test_the_open_frames_are_told_again_after_a_compaction"],
    "Take todos": [CLAUDE_RUN, CODEX_FORK, "test_a_continuation_keeps_the_agent_model_and_variant"],
    "Wait for": [CLAUDE_RUN, CODEX_FORK, "test_background_work_is_waited_for"],
    "Keep the task": [CLAUDE_FORK, CODEX_FORK, "test_plain_run_forks_in_a_new_process"],
    "Leave plan": [
        "test_a_waiting_message_comes_first_and_plan_mode_and_goal_are_left_alone",
        "test_a_plan_a_read_only_sandbox_and_a_goal_are_not_continued",
        "test_the_plan_agent_is_never_continued",
        "test_the_hosts_own_goal_is_left_to_drive",
    ],
    "Resume": [CLAUDE_FORK, CODEX_RUN, "test_a_rate_limit_is_waited_out"],
}
DECLARED = {"Fold": "fold", "Run a check": "permit", "Count cost": "cost"}


def test_each_row_is_shown_by_tests_and_says_yes_only_for_what_a_host_can_do():
    lines = (REPO / "docs/hosts.md").read_text().splitlines()
    rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("| ")][1:]
    sources = (file.read_text() for file in (REPO / "tests").glob("*/test_*.py"))
    written = {name for text in sources for name in re.findall(r"def (test_\w+)", text)}

    for (title, *cells), (opening, tests) in zip(rows, SHOWN_BY.items(), strict=True):
        assert title.startswith(opening)
        assert set(tests) <= written
        for name, cell in zip(("claude", "codex", "opencode"), cells, strict=True):
            if ability := DECLARED.get(opening):
                assert cell.startswith("Yes") == (ability not in host.named(name).cannot)
