"""A telephone line feeding the service: 8 kHz μ-law on standard input, in 20 ms packets, as RTP or Twilio carry it.

asrfix serve
ffmpeg -re -i call.wav -ac 1 -ar 8000 -f mulaw - | python examples/telephone_stream.py http://127.0.0.1:8000 リクシアナ
"""

import base64
import os
import sys
import threading

from openai import OpenAI

PACKET_BYTES = 160


def forward(connection) -> None:
    while packet := sys.stdin.buffer.read(PACKET_BYTES):
        connection.input_audio_buffer.append(audio=base64.b64encode(packet).decode())
    connection.input_audio_buffer.commit()  # the last words may have no silence after them
    connection.input_audio_buffer.clear()  # its answer shows that every turn has been announced


def main(address: str, *vocabulary: str) -> None:
    client = OpenAI(base_url=f"{address}/v1", api_key=os.environ.get("ASRFIX_TOKEN") or "none")
    # Patients' words must not pass through the office's web proxy.
    with client.realtime.connect(model="asrfix", websocket_connection_options={"proxy": None}) as connection:
        line = {"format": {"type": "audio/pcmu"}, "transcription": {"keywords": list(vocabulary)}}
        connection.session.update(session={"type": "transcription", "audio": {"input": line}})
        threading.Thread(target=forward, args=(connection,), daemon=True).start()
        awaited, has_ended = set(), False
        for event in connection:
            if event.type == "input_audio_buffer.committed":
                awaited.add(event.item_id)
            elif event.type == "conversation.item.input_audio_transcription.completed":
                awaited.remove(event.item_id)
                if event.transcript:
                    print(event.transcript, *(f"[要確認: {flag['heard']}]" for flag in event.flags), flush=True)
            elif event.type == "error":
                print(event.error.message, file=sys.stderr)
            has_ended = has_ended or event.type == "input_audio_buffer.cleared"
            if has_ended and not awaited:
                break


if __name__ == "__main__":
    main(*sys.argv[1:])
