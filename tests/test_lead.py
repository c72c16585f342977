"""Datelines, headings and the end of the first sentence."""

import random
import textwrap

import pytest

from sba_runtime.lead import read_lead

LEAD = "Dr. Vale of Brindle Co. said the No. 2 U.S. plant will shut at 5 p.m. Friday for repairs."
REST = "The plant employs 300 people. It opened in 1990, and was enlarged ten years after that."


@pytest.mark.parametrize(
    "dateline",
    [
        "",
        "OSLO (Reuters) - ",
        "SÃO PAULO, Brazil (AP) \u2014 ",
        "ST. JOHN'S, Newfoundland (Wirex) _ ",
        "NEW YORK, Sept 4 (Wirex) -- ",
        "Rio de Janeiro, 4 May 2020 (Wire One): ",
        "Washington (CNN) ",
        "(CNN)",
        "(Wirex) - ",
        "LONDON \u2013 ",
        "WASHINGTON\u2014",
        "Lyon, France - ",
        "NEW DELHI: ",
        "Mumbai, Jan 5: ",
        "AFP - ",
        "OSLO (dpa/AFP) - ",
        "[Oslo, 7 May 2023] ",
        "DALLAS, Jan. 5, 2021 /PRNewswire/ -- ",
        "DALLAS--(BUSINESS WIRE)--",
        "UPDATE 2-OSLO (Reuters) - ",
        "OSLO\u00a0(Reuters)\u00a0-\u00a0",
    ],
)
def test_a_dateline_is_dropped(dateline):
    story = dateline + LEAD
    lead = read_lead(story)
    assert (lead.text, lead.truncated) == (LEAD, False)
    assert story[slice(*lead.in_original([(4, 8)])[0])] == "Vale"


@pytest.mark.parametrize(
    "text",
    [
        "NASA: The probe has landed on Mars after a long flight.",
        "Anna Berg - Norway's best skier - won the race on Sunday.",
        "Acme (ACM) said on Monday that it will close its plant.",
        "Acme (NYSE: ACM) Chief Executive Anna Berg resigned on Monday.",
        "U.S.-China talks resumed on Monday after a long pause.",
        "COVID-19 cases rose in the north for a third week.",
        "Reuters reported on Monday that the plant will close.",
        "MAN DIES IN HOUSE FIRE - POLICE SAY A HEATER WAS THE CAUSE",
        "Yahoo! Inc. said on Monday that Mr. J. R. Vale will join it in Calif. next year.",
        "It is over. The council voted on Monday to close the mine.",
        "OSLO (Reuters) -",
        "COVID\u201319 cases rose in the north for a third week.",
        "June 3\u20135 strikes by rail workers will halt most trains.",
        "Dow -300 points as investors flee the market.",
        "FALSE: The mayor took bribes from a local builder.",
        "FALSE - The mayor took bribes from a local builder.",
        "Acme (ACM) - Norway's largest miner - closed two pits on Monday.",
        "NASA \u2014 America's space agency \u2014 delayed the launch on Monday.",
        "Police said on Monday that Asst. Chief Bob Lee was not on Hwy. 9 that night.",
        '"The mayor stole millions from the city. He must go," her rival alleged.',
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert read_lead(text).text == text


def test_an_agency_at_the_end_is_dropped():
    assert read_lead(f"{LEAD} (Reuters)")[::3] == (LEAD, False)


@pytest.mark.parametrize(
    "heading",
    [
        "",
        "Plant to shut\n\n",
        "Plant to shut\n",
        "Brindle to shut its second plant\nBy Anna Berg\n",
        "# U.S. Plant To Shut For A Week Of Repairs\n\nMay 4, 2024 at 5:03 p.m. EDT\n\n",
        "Gov. Smith hears that the plant is to shut\n\nFILE PHOTO: The plant, seen in May.\n\n",
    ],
)
@pytest.mark.parametrize("width", [40, 72, 9999])
@pytest.mark.parametrize("between", [" ", "\n", "\r\n\r\n"])
def test_an_article_is_read_from_its_lead(heading, width, between):
    body = between.join(textwrap.fill(part, width) for part in (LEAD, REST))
    story = heading + body
    lead = read_lead(story)
    assert (lead.text, lead.truncated) == (LEAD, True)
    assert story[slice(*lead.in_original([(4, 8)])[0])] == "Vale"


@pytest.mark.parametrize(
    "lead",
    [
        "By May 5, floods had killed 40 people.",
        "Queen Anne has died.",
        "The company denied a report in Monday's\nThe Times that it will cut jobs.",
        "Officials strongly denied\nMayor Tom Hill took bribes from a builder last year.",
        "The multi-\r\n  year deal was signed on Monday.",
    ],
)
def test_an_unusual_lead_is_not_skipped(lead):
    expected = " ".join(lead.split()).replace("- ", "-")
    assert read_lead(f"Title\n\n{lead}\n\n{REST}").text == expected


def test_wrapping_loses_no_word():
    for width in range(25, 90):
        assert read_lead(textwrap.fill(LEAD, width) + "\n")[::3] == (LEAD, False)


def test_any_text_gives_a_part_of_itself():
    draw = random.Random(0)
    parts = [
        *"\n\n\r .,-:()\u200b\u2014é",
        "OSLO",
        "(AP)",
        "The",
        "word ",
        "By A B",
        "Jan 4",
        "\n\n",
    ]
    for _ in range(3000):
        story = "".join(draw.choices(parts, k=draw.randrange(30)))
        lead = read_lead(story)
        for place, letter in enumerate(lead.text):
            assert letter == " " or story[lead.starts[place]] == letter
