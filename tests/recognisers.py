"""Model-written results in the shapes that the makers' docs and SDKs give, each for a call of some turns.

A turn is a list of words. All are one second a word, and the speakers take turns.
"""

from itertools import accumulate


def timed(turns):
    starts = accumulate(map(len, turns), initial=1)
    return [
        {
            "text": "".join(words),
            "spaced": " ".join(word for word in words if word != "。"),
            "start": start,
            "end": start + len(words),
            "speaker": number % 2,
            "words": [(word, start + at, start + at + 1) for at, word in enumerate(words)],
        }
        for number, (words, start) in enumerate(zip(turns, starts, strict=False))
    ]


def whole(turns, key="text", between=""):
    return between.join(turn[key] for turn in turns)


def sides(turns):
    return [own for side in (0, 1) if (own := [turn for turn in turns if turn["speaker"] == side])]


def words_of(turns):
    return [word for turn in turns for word in turn["words"]]


def amivoice(turns):
    def result(turn):
        tokens = [
            {
                "written": w,
                "starttime": 1000 * a,
                "endtime": 1000 * b,
                "spoken": "よみ",
                "label": f"speaker{turn['speaker']}",
            }
            for w, a, b in turn["words"]
        ]
        return {
            "tokens": tokens,
            "starttime": 1000 * turn["start"],
            "endtime": 1000 * turn["end"],
            "text": turn["text"],
        }

    return {"results": [result(turn) for turn in turns], "text": whole(turns), "code": "", "message": ""}


def amivoice_async(turns):
    return {"status": "completed", "segments": [amivoice([turn]) for turn in turns], "text": whole(turns)}


def aws(turns):
    def items(own):
        return [
            {"start_time": f"{a}.0", "alternatives": [{"confidence": "0.9", "content": w}]} for w, a, _ in words_of(own)
        ]

    segments = [
        {"transcript": t["text"], "start_time": f"{t['start']}.0", "end_time": f"{t['end']}.0", "items": [0, 1]}
        for t in turns
    ]
    channels = [{"channel_label": f"ch_{at}", "items": items(own)} for at, own in enumerate(sides(turns))]
    results = {"transcripts": [{"transcript": whole(turns)}], "items": items(turns), "audio_segments": segments}
    return {"jobName": "call", "results": results | {"channel_labels": {"channels": channels}}, "status": "COMPLETED"}


def google(turns):
    def result(turn):
        words = [{"startTime": f"{a}s", "endTime": f"{b}s", "word": f"{w}|ヨミ"} for w, a, b in turn["words"]]
        return {"alternatives": [{"transcript": turn["text"], "words": words}], "resultEndTime": f"{turn['end']}s"}

    return {"results": [*map(result, turns), {"alternatives": [{}]}], "totalBilledTime": "15s"}


def google_batch(turns):
    def result(turn):
        words = [{"start_offset": f"{a}.000s", "end_offset": f"{b}s", "word": w} for w, a, b in turn["words"]]
        return {"alternatives": [{"transcript": turn["text"], "words": words}]}

    files = {f"gs://calls/{at}.wav": {"transcript": {"results": [result(turn)]}} for at, turn in enumerate(turns)}
    return {"done": True, "response": {"results": files}}


def _azure_texts(turns, keys):
    return dict(zip(keys, [*[whole(turns, "spaced", " ")] * 3, whole(turns)], strict=True))


def azure_short(turns):
    def result(turn):
        words = [{"Word": w, "Offset": a * 10**7, "Duration": 10**7} for w, a, _ in turn["words"] if w != "。"]
        best = _azure_texts([turn], ("Lexical", "ITN", "MaskedITN", "Display")) | {"Words": words}
        clock = {"Offset": turn["start"] * 10**7, "Duration": (turn["end"] - turn["start"]) * 10**7}
        second = {"Display": f"あ、{turn['text']}"}
        return {"RecognitionStatus": "Success", **clock, "DisplayText": turn["text"], "NBest": [best, second]}

    return [*map(result, turns), {"RecognitionStatus": "InitialSilenceTimeout", "Offset": 0}]


def azure_batch(turns):
    keys = ("lexical", "itn", "maskedITN", "display")

    def phrase(turn):
        words = {
            "words": [{"word": w} for w, *_ in turn["words"] if w != "。"],
            "displayWords": [{"displayText": w} for w, *_ in turn["words"]],
        }
        clock = {"offsetInTicks": turn["start"] * 1e7, "durationInTicks": (turn["end"] - turn["start"]) * 1e7}
        return {"channel": turn["speaker"], "offset": "PT1S", **clock, "nBest": [_azure_texts([turn], keys) | words]}

    combined = [{"channel": at, **_azure_texts(own, keys)} for at, own in enumerate(sides(turns))]
    return {"combinedRecognizedPhrases": combined, "recognizedPhrases": list(map(phrase, turns))}


def azure_fast(turns):
    phrases = [
        {
            "offsetMilliseconds": 1000 * turn["start"],
            "durationMilliseconds": 1000 * (turn["end"] - turn["start"]),
            "text": turn["text"],
            "words": [{"text": w} for w, *_ in turn["words"]],
        }
        for turn in turns
    ]
    return {"combinedPhrases": [{"text": whole(own)} for own in sides(turns)], "phrases": phrases}


def deepgram(turns):
    def words(own):
        return [{"word": w, "start": a, "end": b, "punctuated_word": w} for w, a, b in words_of(own)]

    def channel(own):
        paragraphs = {
            "transcript": whole(own, between="\n\n"),
            "paragraphs": [{"sentences": [{"text": t["text"]} for t in own]}],
        }
        return {"alternatives": [{"transcript": whole(own), "words": words(own), "paragraphs": paragraphs}]}

    utterances = [{"start": t["start"], "end": t["end"], "transcript": t["text"], "words": words([t])} for t in turns]
    return {"metadata": {}, "results": {"channels": list(map(channel, sides(turns))), "utterances": utterances}}


def deepgram_live(turns):
    def result(turn):
        words = [{"word": w, "start": a, "end": b} for w, a, b in turn["words"]]
        return {"type": "Results", "channel": {"alternatives": [{"transcript": turn["text"], "words": words}]}}

    return list(map(result, turns))


def assemblyai(turns):
    def words(own):
        return [{"text": w, "start": 1000 * a, "end": 1000 * b} for w, a, b in words_of(own)]

    utterances = [
        {
            "speaker": "AB"[t["speaker"]],
            "text": t["text"],
            "start": 1000 * t["start"],
            "end": 1000 * t["end"],
            "words": words([t]),
        }
        for t in turns
    ]
    topics = {"results": [{"text": turn["text"]} for turn in turns[:1]]}
    return {"text": whole(turns), "words": words(turns), "utterances": utterances, "iab_categories_result": topics}


def transformers(turns):
    return {"text": whole(turns), "chunks": [{"timestamp": [t["start"], t["end"]], "text": t["text"]} for t in turns]}


def transformers_by_word(turns):
    return {"text": whole(turns), "chunks": [{"text": w, "timestamp": [a, b]} for w, a, b in words_of(turns)]}


def openai_diarized(turns):
    segments = [
        {
            "type": "transcript.text.segment",
            "start": t["start"],
            "end": t["end"],
            "text": t["text"],
            "speaker": "AB"[t["speaker"]],
            "id": f"seg_{at}",
        }
        for at, t in enumerate(turns)
    ]
    return {"task": "transcribe", "duration": 30.0, "text": whole(turns, between=" "), "segments": segments}


SHAPES = (
    *(amivoice, amivoice_async, aws, google, google_batch, azure_short, azure_batch, azure_fast),
    *(deepgram, deepgram_live, assemblyai, transformers, transformers_by_word, openai_diarized),
)
