"""Where each recogniser's JSON keeps its speech.

Each attribute holds paths with spaces between them. A path names keys in any case, with or without underscores, and
passes through arrays. The speech may lie inside any wrapper, and a copy's path is only its last keys.
"""

from dataclasses import dataclass

_TICK_S = 1e-7
_AZURE_COPIES = "display displayText lexical itn maskedITN words.word"


@dataclass(frozen=True)
class Shape:
    speech: str  # the first that a record has is corrected, and the others are copies
    copies: str = ""  # they are kept in step
    sign: str = ""  # a record has one of these at its top, where its paths are too common to tell
    start: str = "start"  # this and the next three are looked for beside the speech, and then further out
    end: str = "end"
    duration: str = ""
    speaker: str = "speaker"
    time_unit_s: float = 1
    word_ends_at: str = ""  # what follows this in a copy is not speech
    is_cut_by_clock: bool = False
    merges_words: bool = False  # or else a term is shared among the words that it replaces
    as_spoken: str = ""  # kana that no edit changes


WHISPER = Shape(  # openai-whisper, faster-whisper, WhisperX, whisper.cpp, and OpenAI's verbose and diarised forms
    speech="segments.text transcription.text",
    copies="words words.word words.text word_segments.word chars.char tokens tokens.text",
    start="timestamps.from start from",
    end="timestamps.to end to",
    word_ends_at="[_",
    is_cut_by_clock=True,
    merges_words=True,
)
SHAPES = (
    Shape(  # AmiVoice
        speech="segments.results.text results.text",
        copies="tokens.written",
        start="starttime",
        end="endtime",
        speaker="tokens[0].label",
        time_unit_s=0.001,
        as_spoken="tokens.spoken",
    ),
    WHISPER,
    Shape(  # AWS Transcribe
        speech="results.audio_segments.transcript results.transcripts.transcript",
        copies="items.alternatives.content alternatives.transcript alternatives.items.content",
        start="start_time",
        end="end_time",
        speaker="speaker_label channel_label",
    ),
    Shape(  # Deepgram
        speech="results.utterances.transcript results.channels.alternatives.transcript channel.alternatives.transcript",
        copies="words.word words.punctuated_word transcript sentences.text segments.text snippet entities.value",
        start="start words[0].start",
        end="end words[-1].end",
        speaker="speaker words[0].speaker",
    ),
    Shape(  # Google
        speech="results.alternatives.transcript",
        copies="words.word",
        start="words[0].startTime words[0].startOffset",
        end="resultEndTime resultEndOffset words[-1].endTime words[-1].endOffset",
        speaker="words[0].speakerLabel channelTag",
        word_ends_at="|",
    ),
    Shape(  # Azure, batch
        speech="recognizedPhrases.nBest.display recognizedPhrases.nBest.lexical combinedRecognizedPhrases.display",
        copies=_AZURE_COPIES,
        start="offsetInTicks",
        duration="durationInTicks",
        speaker="speaker channel",
        time_unit_s=_TICK_S,
    ),
    Shape(  # Azure, fast
        speech="phrases.text combinedPhrases.text",
        copies="words.text",
        start="offsetMilliseconds",
        duration="durationMilliseconds",
        speaker="speaker channel",
        time_unit_s=0.001,
    ),
    Shape(  # Azure, short
        speech="DisplayText NBest.Display",
        copies=_AZURE_COPIES,
        start="Offset",
        duration="Duration",
        speaker="SpeakerId",
        time_unit_s=_TICK_S,
    ),
    Shape(  # AssemblyAI
        speech="utterances.text sentences.text paragraphs.text text",
        copies="text unredacted_text",
        sign="utterances sentences paragraphs audio_url audio_duration",
        time_unit_s=0.001,
    ),
    Shape(  # the transformers pipeline
        speech="chunks.text text", sign="chunks", start="timestamp[0]", end="timestamp[1]", is_cut_by_clock=True
    ),
)
# A recording with no speech in it still has one of these at its top.
SIGNS_OF_SILENCE = (
    "segments transcription results response chunks metadata totalBilledTime "
    "RecognitionStatus recognizedPhrases combinedPhrases"
)
