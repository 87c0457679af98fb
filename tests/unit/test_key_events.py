import pytest

from simulator.audio.dsp.dtmf import EVENT_CODES
from simulator.transports.rtp.keys import END, EVENT, KeyReader
from simulator.transports.rtp.packet import Packet

PERIOD = 12 * 160  # from one key to the next
ALL = range(8)  # five updates, and the end three times


def read(packets):
    reader = KeyReader(pressed := [], 8000)
    for packet, arrival in packets:
        reader.on_packet(packet, arrival, 8000)
    return [(press.key, press.span.length) for press in pressed]


def sent(keys, stamp, numbers=ALL, first=0, pace=1):
    """`stamp` gives the timestamp from the key's place and the packet's."""
    for place, key in enumerate(keys):
        for number in numbers:
            payload = EVENT.pack(EVENT_CODES.index(key), END * (number >= 5), 160 * min(number + 1, 6))
            sequence, timestamp = (first + 12 * place + number) % 2**16, (first + stamp(place, number)) % 2**32
            yield Packet(101, sequence, timestamp, 1, payload), pace * (PERIOD * place + 160 * number)


STAMPS = {
    "by the book": lambda place, _: PERIOD * place,
    "one for every key": lambda *_: 0,
    "one frame on for each key": lambda place, _: 160 * place,
    "repeats a frame on": lambda place, number: PERIOD * place + 160 * (number >= 6),
    "each repeat anew": lambda place, number: PERIOD * place + 160 * max(0, number - 5),
    "repeats at their own time": lambda place, number: PERIOD * place + 160 * number * (number >= 6),
    "ends at their own time": lambda place, number: PERIOD * place + 160 * number * (number >= 5),
    "every packet anew": lambda place, number: PERIOD * place + 160 * number,
}


@pytest.mark.parametrize("pace", [1, 0], ids=["paced", "in a burst"])
@pytest.mark.parametrize("first", [0, 2**32 - 10])
@pytest.mark.parametrize("stamp", STAMPS)
def test_each_press_is_one_key_however_it_is_stamped(stamp, first, pace):
    assert read(sent("4447#4", STAMPS[stamp], first=first, pace=pace)) == [(key, 960) for key in "4447#4"]


@pytest.mark.parametrize("numbers", [[0, 1, 2, 3, 5, 4, 6, 7], [1, 0, 2, 3, 4, 7, 6, 5], [0, 0, 3, 3, 7, 7], [2, 6]])
@pytest.mark.parametrize("stamp", ["by the book", "one for every key", "each repeat anew", "every packet anew"])
def test_packets_that_are_late_doubled_or_lost_add_no_key(stamp, numbers):
    assert read(sent("447", STAMPS[stamp], numbers)) == [(key, 960) for key in "447"]


@pytest.mark.parametrize("pace", [1, 0], ids=["paced", "in a burst"])
@pytest.mark.parametrize("numbers", [[5, 6, 7], [7], [0, 1], [0]])
def test_a_key_that_is_pressed_again_counts_with_only_its_ends_or_none(numbers, pace):
    assert [key for key, _ in read(sent("444", STAMPS["by the book"], numbers, pace=pace))] == list("444")


def test_a_new_source_that_repeats_the_end_adds_no_key():
    packets = list(sent("7", STAMPS["by the book"]))
    packets[6:] = [(packet._replace(ssrc=2, timestamp=90_000), arrival) for packet, arrival in packets[6:]]
    assert read(packets) == [("7", 960)]


def test_a_long_press_goes_on_in_a_second_segment():
    reports = [(0, 0, 160), (0, 0, 0xFFFF), (0xFFFF, 0, 160), (0xFFFF, END, 800)]
    packets = [
        (Packet(101, number, timestamp, 1, EVENT.pack(5, flags, duration)), timestamp + duration)
        for number, (timestamp, flags, duration) in enumerate(reports)
    ]
    assert read(packets) == [("5", 0xFFFF + 800)]


def test_events_may_share_a_packet_and_padding_is_none():
    payload = EVENT.pack(4, END, 800) + EVENT.pack(4, END, 800) + EVENT.pack(7, END, 640) + bytes(4)
    packets = [(Packet(101, number, 0, 1, payload), 160 * number) for number in range(3)]
    assert read(packets) == [("4", 800), ("4", 800), ("7", 640)]
