"""Stand-ins for the plugins' services, which reply as their documentation says."""

import asyncio
import base64
import contextlib
import json
from datetime import UTC, datetime, timedelta

from aiohttp import web

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
MP4 = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom" + bytes(64)
FLAC = b"fLaC" + bytes(64)
MP3 = b"ID3" + bytes(64)


def town(name, admin1, country, code, population, feature_code="PPL"):
    place = {"name": name, "admin1": admin1, "country": country, "country_code": code}
    where = {"latitude": population / 10**6, "longitude": 1.5}
    return place | where | {"population": population, "feature_code": feature_code}


TOWNS = [
    town("Paris", "Île-de-France", "France", "FR", 2_138_551, "PPLC"),
    town("Paris", "Texas", "United States", "US", 24_782),
    town("Parishville", "New York", "United States", "US", 647),
    town("Tromsø", "Troms", "Norway", "NO", 41_915),
    town("Ashby", "England", "United Kingdom", "GB", 3_100),
    town("Ashby", "Massachusetts", "United States", "US", 2_900),
    town("Golf", "Illinois", "United States", "US", 500),
]
RESULTS = [
    {"url": "https://example.org/tides", "title": "Tide tables", "content": "High water at 6."},
    {"url": "https://example.org/moon", "title": "The moon", "content": ""},
]


class Services:
    """`broken` answers every request; a job lasts until `finish` is set."""

    def reset(self):
        self.calls, self.broken, self.finish = [], None, asyncio.Event()
        self.results, self.made, self.fails, self.sockets = RESULTS, None, False, []
        self.offset_s, self.queued, self.dropped = 0, False, False
        self.retired, self.narrate = False, lambda text: text
        self.finish.set()

    def called(self, path, method=None):
        return [
            call for call in self.calls if call["path"] == path and method in (None, call["method"])
        ]

    @web.middleware
    async def _note(self, request, handler):
        call = {"method": request.method, "path": request.path, "query": dict(request.query)}
        if request.content_type == "application/json":
            call["body"] = await request.json()
        elif request.method == "POST":
            call["body"] = dict(await request.post())
        self.calls.append(call | {"key": request.headers.get("Authorization")})
        return self.broken() if self.broken else await handler(request)

    async def _geocode(self, request):
        found = [t for t in TOWNS if t["name"].lower().startswith(request.query["name"].lower())]
        return web.json_response({"generationtime_ms": 0.4} | ({"results": found} if found else {}))

    async def _forecast(self, request):
        """It is as many degrees as days ahead, and rains at 15:00."""
        await self.finish.wait()
        today = (datetime.now(UTC) + timedelta(seconds=self.offset_s)).replace(hour=0, minute=0)
        hours = range(24 * int(request.query["forecast_days"]))
        hourly = {
            "time": [f"{today + timedelta(hours=n):%Y-%m-%dT%H:%M}" for n in hours],
            "temperature_2m": [n // 24 if n < 24 * 15 else None for n in hours],
            "weather_code": [63 if n % 24 == 15 else 0 for n in hours],
            "wind_speed_10m": [n % 24 for n in hours],
            "relative_humidity_2m": [50] * len(hours),
            "precipitation_probability": [80 if n % 24 == 15 else 0 for n in hours],
        }
        current = {"temperature_2m": -3.4, "weather_code": 71}
        current |= {"wind_speed_10m": 9.2, "relative_humidity_2m": 88}
        return web.json_response(
            {"utc_offset_seconds": self.offset_s, "current": current, "hourly": hourly}
        )

    async def _search(self, request):
        failed = [["bing", "timeout"]] * self.fails
        return web.json_response({"results": self.results, "unresponsive_engines": failed})

    async def _image(self, request):
        await self.finish.wait()
        made = self.made or {"b64_json": base64.b64encode(PNG).decode()}
        return web.json_response({"created": 1, "data": [made]})

    async def _video(self, request):
        status = "queued" if request.method == "POST" else "in_progress"
        if request.method == "GET" and self.finish.is_set():
            status = "failed" if self.fails else "completed"
        progress = {"queued": 0, "in_progress": 55}.get(status, 100)
        return web.json_response({"id": "video_1", "status": status, "progress": progress})

    async def _prompt(self, request):
        return web.json_response({"prompt_id": "job-1", "number": 1, "node_errors": {}})

    async def _history(self, request):
        if not self.finish.is_set():
            for socket in self.sockets:
                await socket.send_bytes(b"a preview")
                await socket.send_json({"type": "progress", "data": {"value": 5, "max": 20}})
            return web.json_response({})

        def file(name, kind="output"):
            return {"filename": name, "subfolder": "a b", "type": kind}

        outputs = {
            "7": {"images": [file("preview.png", "temp"), file("still.png")], "text": ["done"]},
            "8": {"images": [file("film.mp4")], "animated": [True]},
            "9": {"audio": [file("song.flac")]},
        }
        status = {"status_str": "error" if self.fails else "success", "completed": not self.fails}
        return web.json_response({"job-1": {"outputs": outputs, "status": status}})

    async def _queue(self, request):
        jobs = ["theirs"] * self.queued + ["job-1"] * (not self.dropped)
        entries = [[number, job, {}, {}, []] for number, job in enumerate(jobs)]
        return web.json_response({"queue_running": entries[:1], "queue_pending": entries[1:]})

    async def _view(self, request):
        files = {"still.png": PNG, "film.mp4": MP4, "song.flac": FLAC}
        return web.Response(body=files[request.query["filename"]])

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(socket)
        try:
            async for _ in socket:
                pass
        finally:
            with contextlib.suppress(ValueError):
                self.sockets.remove(socket)
        return socket

    async def _speech(self, request):
        if self.retired:
            return web.json_response({"error": {"code": "model_not_found"}}, status=404)
        return web.Response(body=MP3)

    async def _realtime(self, request):
        """A sample of sound for each character. With `narrate` unset, it reports an error."""
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "session.created"})
        async for message in socket:
            self.calls.append({"method": "WS", "path": request.path, "body": message.json()})
            text = message.json()["response"]["input"][0]["content"][0]["text"]
            if not self.narrate:
                error = {"code": "invalid_value", "message": f"Cannot say {text}"}
                await socket.send_json({"type": "error", "error": error})
                continue
            sound = base64.b64encode(b"\1\0" * len(text)).decode()
            for event in (
                {"type": "response.output_audio.delta", "delta": sound},
                {"type": "response.output_audio_transcript.done", "transcript": self.narrate(text)},
                {"type": "response.done", "response": {"status": "completed"}},
            ):
                await socket.send_json(event)
        return socket

    @contextlib.asynccontextmanager
    async def running(self):
        def always(body):
            async def reply(_):
                return web.Response(body=body)

            return reply

        self.reset()
        app = web.Application(middlewares=[self._note])
        routes = {
            "/geo/search": self._geocode,
            "/v1/forecast": self._forecast,
            "/search": self._search,
            "/v1/images/generations": self._image,
            "/v1/videos": self._video,
            "/v1/videos/video_1": self._video,
            "/v1/videos/video_1/content": always(MP4),
            "/v1/audio/speech": self._speech,
            "/v1/realtime": self._realtime,
            "/files/made.png": always(PNG),
            "/prompt": self._prompt,
            "/history/job-1": self._history,
            "/queue": self._queue,
            "/interrupt": always(b""),
            "/view": self._view,
            "/ws": self._socket,
        }
        app.add_routes([web.route("*", path, handler) for path, handler in routes.items()])
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await runner.cleanup()

    def policy(self, **changes):
        """Every plugin that needs no workflow, switched on."""
        weather = {"forecast_url": f"{self.url}/v1", "geocoding_url": f"{self.url}/geo"}
        plugins = {name: {"url": f"{self.url}/v1"} for name in ("image", "video", "speech")}
        plugins |= {"weather": {"enabled": True} | weather, "search": {"url": self.url}}
        return {name: plugins.get(name, {}) | changes.get(name, {}) for name in plugins | changes}

    def comfyui(self, folder):
        nodes = {
            "3": {"class_type": "KSampler", "inputs": {"seed": 5, "model": ["4", 0]}},
            "6": {"class_type": "CLIPTextEncode", "inputs": {"text": "%prompt%, sharp"}},
        }
        (folder / "flow.json").write_text(json.dumps(nodes), encoding="utf-8-sig")
        return {"url": None, "workflow": "flow.json", "comfyui_url": self.url}
