"""A stand-in for a LiveKit server: enough of its signalling for the real SDK and a real worker.

It forwards Opus as it comes, relays data, and dispatches by agent name. A name with a slash in it is played by the
reference agent, inside the server, so that all the error in a call's figures is on the caller's side. In a room whose
name has a slash, that agent is there before the caller, and speaks RTVI as a Pipecat bot does.
`python -m tests.far_ends.livekit_server` runs it with the address and keys of `livekit-server --dev`.
"""

import asyncio
import json
import random
import re
import secrets
import sys
import warnings
from collections import defaultdict
from contextlib import suppress

import jwt
from aiohttp import WSMsgType, web
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.sdp import SessionDescription, candidate_from_sdp
from livekit.protocol import agent, models, rtc
from livekit.protocol.room import DeleteRoomRequest

from simulator.agent.dialects import read_rtvi
from simulator.agent.frame_clock import FrameClock
from simulator.audio.codecs import opus
from simulator.transports.rtp.packet import Packetiser
from tests.far_ends.line import Line

API_KEY, API_SECRET = "devkey", "secret"
OPUS_TYPE = 96  # in aiortc's offers
JITTER_S = 0.04

routes = web.RouteTableDef()
rooms = defaultdict(list)
workers = {}
offered_jobs = {}
tasks = set()

warnings.filterwarnings("ignore", "The HMAC key is")


def new_id(prefix):
    return f"{prefix}_{secrets.token_hex(6)}"


def spawn(work):
    tasks.add(task := asyncio.create_task(work))
    task.add_done_callback(tasks.discard)


def token_for(agent_name):
    dispatch = {"agents": [{"agentName": agent_name}]}
    return jwt.encode({"sub": "client", "video": {"room": new_id("room")}, "roomConfig": dispatch}, API_SECRET)


def token_to(room, identity="client", secret=API_SECRET, **grants):
    return jwt.encode({"sub": identity, "video": {"room": room, "roomJoin": True, **grants}}, secret)


def claims_of(request):
    token = request.query.get("access_token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
    try:
        claims = jwt.decode(token, API_SECRET, ["HS256"])
    except jwt.InvalidTokenError:
        raise web.HTTPUnauthorized(text=f"invalid token: {token}") from None
    dispatched = [each.get("agentName", "") for each in claims.get("roomConfig", {}).get("agents", [])]
    if any(name.endswith("/limited") for name in (*dispatched, claims["video"].get("room") or "")):
        raise web.HTTPTooManyRequests(text="connection limit exceeded")
    return claims


class Participant:
    def __init__(self, room, **info):
        permission = {"can_publish": True, "can_subscribe": True, "can_publish_data": True, "can_update_metadata": True}
        self.room = room
        self.info = models.ParticipantInfo(sid=new_id("PA"), state="ACTIVE", permission=permission, **info)
        self.listeners = defaultdict(list)  # by track

    @property
    def others(self):
        return [each for each in self.room if each is not self]

    async def signal(self, **response):
        pass

    async def announce(self):
        self.info.version += 1
        for each in list(self.room):
            await each.signal(update={"participants": [self.info]})

    async def publish(self, track):
        self.info.tracks.append(track)
        await self.announce()
        for other in self.others:
            spawn(other.subscribe([(self, track.sid)]))

    async def leave(self, reason="CLIENT_INITIATED"):
        if self in self.room:
            self.room.remove(self)
            self.info.state, self.info.disconnect_reason = "DISCONNECTED", reason
            await self.announce()

    async def put_out(self, reason):
        await self.signal(leave={"reason": reason})
        await Participant.leave(self, reason)


async def delete(room):
    await asyncio.gather(*(each.put_out("ROOM_DELETED") for each in room))


class ReferenceAgent(Participant):
    def __init__(self, room, line, *, is_dispatched=True):
        about = {"kind": "AGENT", "attributes": {"lk.agent.state": "listening"}} if is_dispatched else {}
        super().__init__(room, identity="reference", **about)
        self._line, self._behaviour = line, line.answer(16_000)
        self._encoder, self._decoder = opus.OpusEncoder(16_000), opus.OpusDecoder(16_000)
        self._silent_frames = 0
        self._clock = FrameClock(16_000, opus.CLOCK_RATE)
        self.track = models.TrackInfo(sid=new_id("TR"), name="agent_audio", source="MICROPHONE", mime_type="audio/opus")

    async def subscribe(self, tracks):
        for owner, track in tracks:
            owner.listeners[track].append(self._hear)

    def take_data(self, packet):
        if packet.HasField("sip_dtmf"):
            self._behaviour.hear_key(packet.sip_dtmf.digit)
        for reply in read_rtvi(packet.user.payload)[1] if packet.HasField("user") else ():
            sender = {"participant_identity": self.info.identity, "participant_sid": self.info.sid}
            for other in self.others:
                other.take_data(models.DataPacket(user={"payload": reply.encode()}, **sender))

    def _hear(self, payload, timestamp):
        if not (listeners := self.listeners[self.track.sid]) or self not in self.room:
            return
        for frame in self._clock.frames(self._decoder.decode(payload), timestamp):
            position = self._behaviour.position
            said = self._behaviour.exchange(frame)
            packet = (self._encoder.encode(said), position * 3)
            self._silent_frames = 0 if said.any() else self._silent_frames + 1
            if self._line.case == "jitter":
                asyncio.get_running_loop().call_later(
                    random.uniform(0, JITTER_S), listeners[0], *packet, position // 320
                )
            elif self._line.case != "silence-suppression" or self._silent_frames < 10 or self._silent_frames % 20 == 0:
                listeners[0](*packet)
        if self._behaviour.wants_to_hang_up:
            listeners.clear()
            is_on_the_phone = any(each.info.kind == models.ParticipantInfo.SIP for each in self.others)
            spawn(delete(self.room) if is_on_the_phone else self.leave())


class Client(Participant):
    """It publishes on one peer connection, and subscribes on another."""

    def __init__(self, room, socket, claims):
        about = {name: claims[name] for name in ("attributes", "metadata") if name in claims}
        super().__init__(room, identity=claims["sub"], kind=claims.get("kind", "standard").upper(), **about)
        self.info.permission.can_update_metadata = claims["video"].get("canUpdateOwnMetadata", False)
        self.said_goodbye = False
        self._socket = socket
        self._connections = {
            target: RTCPeerConnection(RTCConfiguration([])) for target in (rtc.PUBLISHER, rtc.SUBSCRIBER)
        }
        self._publisher, self._subscriber = self._connections.values()
        self._early_candidates = defaultdict(list)
        self._announced_tracks = {}
        self._streams = {}
        self._negotiating, self._answered = asyncio.Lock(), asyncio.Event()
        self._undelivered = []
        self._data = self._subscriber.createDataChannel("_reliable")
        self._data.on("open", lambda: [self._data.send(data) for data in self._undelivered])
        self._subscriber.createDataChannel("_lossy", ordered=False, maxRetransmits=0)
        self._publisher.on("datachannel", lambda channel: channel.on("message", self._relay))

    async def signal(self, **response):
        with suppress(ConnectionError):
            await self._socket.send_bytes(rtc.SignalResponse(**response).SerializeToString())

    async def subscribe(self, tracks, *, twice=False):
        """The same track twice in an offer makes the SDK abort its process."""
        async with self._negotiating:
            senders = {}
            for owner, track in tracks:
                if twice or track not in self._streams:
                    sender = senders[track] = self._subscriber.addTransceiver("audio", "sendonly").sender
                    sender._track_id = track
                    self._streams[track] = f"{owner.info.sid}|{track}"
            await self._subscriber.setLocalDescription(await self._subscriber.createOffer())
            sdp = self._subscriber.localDescription.sdp
            sdp = re.sub(r"msid:\S+ (TR_\w+)", lambda found: f"msid:{self._streams[found[1]]} {found[1]}", sdp)
            self._answered.clear()
            await self.signal(offer={"type": "offer", "sdp": sdp})
            await self._answered.wait()
        for owner, track in tracks:
            if track in senders:
                owner.listeners[track].append(self._forwarder(senders[track]))
                await owner.signal(track_subscribed={"track_sid": track})

    def take_data(self, packet):
        (self._data.send if self._data.readyState == "open" else self._undelivered.append)(packet.SerializeToString())

    async def handle(self, request):
        match request.WhichOneof("message"):
            case "ping_req":
                await self.signal(pong_resp={"last_ping_timestamp": request.ping_req.timestamp})
            case "trickle" if request.trickle.candidateInit:
                self._early_candidates[request.trickle.target].append(json.loads(request.trickle.candidateInit))
            case "answer":
                await self._subscriber.setRemoteDescription(RTCSessionDescription(request.answer.sdp, "answer"))
                self._answered.set()
            case "add_track":
                added = request.add_track
                track = models.TrackInfo(sid=new_id("TR"), name=added.name, source=added.source, mime_type="audio/opus")
                self._announced_tracks[added.cid] = track
                await self.signal(track_published={"cid": added.cid, "track": track})
            case "offer":
                await self._answer(request.offer)
            case "update_metadata":
                self.info.attributes.update(request.update_metadata.attributes)
                await self.announce()
                await self.signal(request_response={"request_id": request.update_metadata.request_id, "reason": "OK"})
            case "leave":
                self.said_goodbye = True
                await self._socket.close()
        await self._add_candidates()

    async def leave(self):
        await super().leave()
        await asyncio.gather(self._publisher.close(), self._subscriber.close())

    def _forwarder(self, sender):
        packetiser = Packetiser(OPUS_TYPE, sender._ssrc)

        async def send(packet):
            with suppress(ConnectionError):
                await sender.transport._send_rtp(packet)

        return lambda *packet: spawn(send(packetiser.pack(*packet)))

    def _relay(self, data):
        packet = models.DataPacket.FromString(data)
        packet.participant_identity, packet.participant_sid = self.info.identity, self.info.sid
        for other in self.others:
            if other.info.identity in (packet.destination_identities or [other.info.identity]):
                other.take_data(packet)

    async def _add_candidates(self):
        """They may come before the description that they belong to."""
        for target, connection in self._connections.items():
            while connection.remoteDescription and self._early_candidates[target]:
                found = self._early_candidates[target].pop(0)
                candidate = candidate_from_sdp(found["candidate"].partition(":")[2])
                candidate.sdpMid = found["sdpMid"]
                if candidate.protocol == "udp":
                    await connection.addIceCandidate(candidate)

    async def _answer(self, offer):
        ids = {
            media.rtp.muxId: media.msid.split()[-1] for media in SessionDescription.parse(offer.sdp).media if media.msid
        }
        await self._publisher.setRemoteDescription(RTCSessionDescription(offer.sdp, "offer"))
        await self._publisher.setLocalDescription(await self._publisher.createAnswer())
        await self.signal(answer={"type": "answer", "sdp": self._publisher.localDescription.sdp, "id": offer.id})
        for transceiver in self._publisher.getTransceivers():
            if track := self._announced_tracks.pop(ids.get(transceiver.mid), None):

                async def forward(packet, arrival_time_ms, listeners=self.listeners[track.sid]):
                    for listener in listeners if packet.payload else ():
                        listener(packet.payload, packet.timestamp)

                transceiver.receiver._handle_rtp_packet = forward
                await self.publish(track)


@routes.get("/rtc/validate")
async def validate(request):
    claims_of(request)
    return web.Response(text="success")


@routes.get("/rtc")
async def join(request):
    claims = claims_of(request)
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    name = claims["video"]["room"]
    room, about_room = rooms[name], models.Room(sid=f"RM_{name}", name=name)
    client, line = Client(room, socket, claims), None
    for same in [each for each in room if each.info.identity == client.info.identity]:
        await same.put_out("DUPLICATE_IDENTITY")
    if "/" in name:
        line = Line(*name.split("/")[:2])
        room = client.room = []  # so that each call meets its own agent
        await play_the_agent(client, line, request, is_dispatched=False)
    present = {"participant": client.info, "other_participants": [each.info for each in room]}
    await client.signal(
        join={"room": about_room, **present, "subscriber_primary": True, "ping_interval": 5, "ping_timeout": 15}
    )
    room.append(client)
    await client.announce()
    spawn(client.subscribe([(other, track.sid) for other in client.others for track in other.info.tracks]))
    for dispatch in claims.get("roomConfig", {}).get("agents", [{"agentName": ""}]) if len(room) == 1 else ():
        agent_name = dispatch.get("agentName", "")
        if "/" in agent_name:
            line = Line(*agent_name.split("/"))
            line.seen["joined"] = {
                "metadata": dispatch.get("metadata"),
                "kind": client.info.kind,
                "attributes": dict(client.info.attributes),
            }
            await play_the_agent(client, line, request)
        elif worker := workers.get((agent_name, dispatch.get("deployment", ""))):
            job = agent.Job(id=new_id("AJ"), room=about_room, agent_name=agent_name, metadata=dispatch.get("metadata"))
            offered_jobs[job.id] = job
            await worker.send_bytes(agent.ServerMessage(availability={"job": job}).SerializeToString())
    try:
        async for message in socket:
            if message.type is WSMsgType.BINARY:
                await client.handle(rtc.SignalRequest.FromString(message.data))
    finally:
        if line:
            line.seen["hung_up"] = client.said_goodbye
            line.seen["attributes"] = dict(client.info.attributes)
        await client.leave()
    return socket


async def play_the_agent(client, line, request, **options):
    if line.case != "absent":
        client.room.append(reference := ReferenceAgent(client.room, line, **options))
        await reference.publish(reference.track)
        tracks = [(reference, reference.track.sid)]
        line.make_trouble(dropped=request.transport.abort, garbled=lambda: client.subscribe(tracks, twice=True))


@routes.post("/twirp/livekit.RoomService/DeleteRoom")
async def delete_room(request):
    claims_of(request)
    await delete(rooms[DeleteRoomRequest.FromString(await request.read()).room])
    return web.Response(content_type="application/protobuf")


@routes.get("/agent")
async def serve_worker(request):
    claims_of(request)
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for data in socket:
        message, reply = agent.WorkerMessage.FromString(data.data), None
        match message.WhichOneof("message"):
            case "register":
                workers[message.register.agent_name, message.register.deployment] = socket
                reply = {"register": {"worker_id": new_id("AW"), "server_info": {}}}
            case "ping":
                reply = {"pong": {"last_timestamp": message.ping.timestamp}}
            case "availability" if (taken := message.availability).available:
                job = offered_jobs.pop(taken.job_id)
                claims = {
                    "sub": taken.participant_identity,
                    "kind": "agent",
                    "attributes": dict(taken.participant_attributes),
                }
                grants = {"room": job.room.name, "canUpdateOwnMetadata": True}
                token = jwt.encode(claims | {"iss": API_KEY, "video": grants}, API_SECRET)
                reply = {"assignment": {"job": job, "url": f"ws://{request.host}", "token": token}}
        if reply:
            await socket.send_bytes(agent.ServerMessage(**reply).SerializeToString())
    return socket


if __name__ == "__main__":
    app = web.Application()
    app.add_routes(routes)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 7880, shutdown_timeout=0.5)
