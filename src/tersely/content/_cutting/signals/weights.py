"""What the lines of a program's output are worth, in the order in which a diagnosis needs them.

The best match for a query gains 2, so it outranks everything here from ERROR down.
"""

# The outcome: a few lines without which the rest cannot be placed.
OUTCOME = 2.9  # the last summary, and the line with which a CI step failed
FAILED_COMMAND = 2.8
FIRST_FINDING = 2.7  # before the counts, which are only written beside an example
FINDING_COUNTS = 2.6

# Every failure is named before any is explained.
FAILED_TEST = 2.55
MESSAGE = 2.3  # why a test failed; an exception
FIRST_OF_RULE = 2.25
VALUES = 2.0  # expected and actual
OWN_FRAME = 1.95
FAILED_SUMMARY = 1.9  # of an earlier stage
ERROR = 1.85
LAST_WORDS = 1.9  # what a failed command printed last, when nothing else says why it failed
LAST_WORDS_BESIDE_CAUSE = 1.45
JOB_NAME = 1.7
EXAMPLE_OF_RULE = 1.65  # the source and advice under the first finding of a rule
CONTINUATION = 1.8  # the rest of a message that takes several lines
FAILED_SCRIPT = 1.6
FIRST_IN_FILE = 1.5
FAILURE_COUNTS = 1.5  # by test, where some failed with many parameters
OTHER_MESSAGE_OF_RULE = 1.45
FAILING_SOURCE = 1.4  # the statement that failed
PASSED_SUMMARY = 1.35  # beside the one that counts the failures
OUTER_FRAME = 1.35  # where a Python stack starts in the program's code, and where it ends in a library's
TROUBLE_IN_FAILURE = 1.35  # words of failure in a step or test that did fail
EACH_CODE = 1.4  # one line for each status or exit code, where there are several
BAD_STATE = 1.3  # a 5xx status, an exit code other than 0
IN_ANOTHER_SECTION = 1.25  # the same failure under another host's or file's heading
REPEATED_FAILURE = 1.2  # the same test with other parameters
RULE_IN_ANOTHER_FILE = 1.2
LEAD_UP = 1.15  # the lines before a failure
CONTEXT = 1.1  # other lines beside a failure
ANOTHER_LOCATION = 1.0
SOURCE_ABOVE = 1.0  # the quoted lines that lead to the statement that failed

# What differs from the rest.
TROUBLE = 1.0
ODD_STATE = 1.0
WARNING = 0.95
LAST_LINE = 0.9
PASSING_EXAMPLE = 0.9  # it carries the count of them all
KNOWN_TROUBLE = 0.88  # even in words that were seen, it goes before the line that says all is well
RARE = 0.85
NEXT_ENTRY = 0.7  # in a timed log, the line beside a failure is only what else happened
EXAMPLE = 0.5  # of a common pattern; up to RARE as the pattern gets rarer
ADVICE = 0.6  # where to read more, how to run it again
ROUTINE_LAST_LINE = 0.33  # it only says when the log ends, so each state comes first
FRAME = 0.3
STEP_TITLE = 0.3  # other headings come only with a line under them

# Shown only if a query asks for them, or in place of a longer marker.
ON_REQUEST = -0.01  # passing tests, an earlier stage's success, the routine of steps that passed
NEVER_ALONE = -3.0  # a blank line or a rule

# Shares of the above.
REPEAT = 0.1  # one more line of a pattern
VARIANT = 0.88  # for each further wording of a rare pattern or an exception
OTHER_STATE = 0.85  # against the pattern's first example, for a value that is neither rare nor bad
NOTHING_NEW = 0.8  # a pattern whose words have all been seen
EACH_FURTHER_LINE = 0.96  # of a message, a script or the last words
EACH_FURTHER_FAILURE = 0.98  # so that the first is explained before the fortieth is named
SAME_MESSAGE = 0.9  # for each earlier test that failed in the same words
FURTHER_FROM_THE_END = 0.93  # for each of the last words, where a test or a finding is the cause
BEHIND_OTHER_FAILURES = 0.8  # the stack of any but the foremost error
LEAST_OF_MANY = 0.62  # where that ends: an error still outranks what is merely rare
UNMARKED_SOURCE = 0.9  # of an excerpt, against the line that the carets point at
ONLY_A_WARNING = 0.6  # a finding, where something else is an error
EARLIER_STEP = 0.55  # it passed, so its errors were survived
LATER_STEP = 0.2  # cleaning up, and the results of the failure
IN_PASSING_TEST = 0.2
STEP_SETTINGS = 0.4  # a step's shell and environment

# A line that takes more than this share of the budget crowds out several others, and is worth less for it.
LONG_LINE, LONG_LINE_POWER = 1 / 8, 0.2

# The most of the budget that the counts of findings may take: those by rule, and again those by file.
ROOM_FOR_COUNTS = 0.4
ROOM_AMONG_OUTPUT = 0.16  # where findings are not most of the text


def fading(rank: float, rate: float = EACH_FURTHER_FAILURE) -> float:
    """The share that is left to a failure with `rank` others of its sort ahead of it."""
    return max(LEAST_OF_MANY, float(rate**rank))
