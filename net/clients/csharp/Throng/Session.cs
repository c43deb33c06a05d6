// What goes into a Client, and what comes out of it.
using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>Who a client says it is.</summary>
    public enum Credentials : uint
    {
        /// <summary>A new guest. The event of its acceptance has a token to keep.</summary>
        Guest,
        /// <summary>A guest who comes back, with the token as the secret.</summary>
        Token,
        /// <summary>A new account, with a name, and its password as the secret.</summary>
        Register,
        /// <summary>An account, with a name, and its password as the secret.</summary>
        Password,
        /// <summary>The secret is a token that the studio's login service has signed.</summary>
        Jwt,
    }

    /// <summary>How to connect. Only the server is needed.</summary>
    public sealed class Options
    {
        /// <summary>The realm's HTTP address, or several with commas between them.</summary>
        public string Server;
        public Credentials Credentials;
        public string Name, Secret;
        /// <summary>Which of the account's characters to play. One that does not exist is made.</summary>
        public string Character;
        /// <summary>The class of a new character.</summary>
        public string Avatar;
        public string Map;
        /// <summary>Where terrain and content are kept: null for the user's cache, and "" for nowhere.</summary>
        public string Cache;
        /// <summary>How long to try to get back in after a lost connection. 0 is not at all.</summary>
        public int ReconnectSeconds = 60;
        /// <summary>For tests: added to the round trip, and to each packet at random.</summary>
        public ushort LatencyMs, JitterMs;
        /// <summary>For tests: the share of packets dropped, from 0 to 1.</summary>
        public float Loss;
    }

    public enum EventKind : uint
    {
        /// <summary>The login was granted. Name is the character's, and Text a token to come back with.</summary>
        Accepted,
        /// <summary>The avatar Subject is on the map Name. Every entity from before is forgotten.</summary>
        Entered,
        /// <summary>The schema's event Name. Client.TryRead gives its value.</summary>
        Game,
        /// <summary>The content has come, or has changed.</summary>
        Content,
        /// <summary>The connection was lost, for the reason Name, and another is being made.</summary>
        Reconnecting,
        /// <summary>The last event. Name is the reason's, and Text is for the player.</summary>
        Closed,
    }

    /// <summary>Something that a game should know of.</summary>
    public struct ClientEvent
    {
        public EventKind Kind;
        public string Name, Text;
        public ulong Tick;
        public EntityId Subject;
        public Option<EntityId> Other;
        internal ulong Key;
        internal byte[] Payload;
    }

    /// <summary>Up jumps, or rises in water, in flight and on a ladder. Down sinks there.</summary>
    public enum StepAction : uint { None, Up, Down, Dodge }

    public enum Phase : uint { Waiting, Playing, Closed }

    /// <summary>A session as of the last poll.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct State
    {
        public EntityId Avatar;
        /// <summary>The server's tick, with its fraction.</summary>
        public double Tick;
        public Phase Phase;
        public uint TickHz, InView;
        public float RoundTripMs;
        /// <summary>The metres by which the last state packet corrected the avatar.</summary>
        public float Correction;
        byte predicting;

        /// <summary>The terrain has come, so movement is predicted and WalkTo finds ways.</summary>
        public bool Predicting => predicting != 0;
    }

    /// <summary>Where to draw an entity: the avatar as predicted, and any other smoothed.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Entity
    {
        public EntityId Id;
        public Vec3 Position;
        /// <summary>In radians, from +Z towards +X.</summary>
        public float Facing;
    }

    /// <summary>The library has failed, or bytes are not a value.</summary>
    public class ThrongException : Exception
    {
        public ThrongException(string message) : base(message) { }
    }

    /// <summary>A field, a command or an event is not as the server has it.</summary>
    public sealed class MismatchException : ThrongException
    {
        public MismatchException(string name)
            : base($"`{name}` is not as the server has it; run `throng codegen` again") { }
    }
}
