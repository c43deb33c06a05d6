// Usage: Tests VALUES.JSON SERVER. The golden vectors, and their bindings against a realm of the stock game.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using Throng;
using Throng.Game;
using Throng.Game.Events;
using Throng.Game.Types;

static class Program
{
    static void Main(string[] args)
    {
        GoldenVectors(File.ReadAllText(args[0]));
        Realm(args[1]);
        Console.WriteLine("C#: ok");
    }

    static void Expect(bool holds, string what)
    {
        if (!holds) throw new Exception("expected: " + what);
    }

    static void Throws<T>(Action action, string words) where T : Exception
    {
        try { action(); }
        catch (T error) when (error.Message.Contains(words)) { return; }
        Expect(false, $"{typeof(T).Name} with {words}");
    }

    static void GoldenVectors(string json)
    {
        var vectors = new Queue<Match>(Regex.Matches(json, "\"event\": \"(\\w+)\", \"bytes\": \"(\\w*)\"").Cast<Match>());
        Agrees(vectors, new Scalars { Small = 127, Medium = 128, Signed = int.MinValue, Long = long.MinValue, Float = -0.1f });
        Agrees(vectors, new Scalars
        {
            Flag = true, Byte = 255, Small = ushort.MaxValue, Medium = uint.MaxValue, Large = ulong.MaxValue,
            Signed = int.MaxValue, Long = long.MaxValue, Float = float.MaxValue, Text = "\ufeff\u00e9\0\U0001f415",
            Entity = (EntityId)((1UL << 53) + 1), Place = new Vec3(1.5f, -2, 1e-40f),
        });
        Agrees(vectors, new Nested());
        var stacks = new[] { new NestedShelves { Item = "hide" }, new NestedShelves { Item = "herb", Count = 300 } };
        var best = new NestedBest { Item = "fang", Count = 0 };
        Agrees(vectors, new Nested { Best = best, Shelves = new[] { null, stacks }, Flags = new[] { true, false } });
        Agrees(vectors, new Awkward
        {
            Class = 0, Class_ = 1, Class_2 = 2, Errno = 3, Std = 4, Key = 5, Name = 6, Members = 7, Read = 8,
            ToString_ = 9, Awkward_ = 10, Throng = 11, Fields = 12, N2d = 13, Unnamed = 14, Ue9 = 15, Unnamed_ = 16,
            Proto = 17, Constructor = 18,
        });
        Agrees(vectors, new Empty());
        Agrees(vectors, new U16 { Value = 16384 });
        Agrees(vectors, new I64 { Value = -1 });
        Agrees(vectors, new Texts { Value = new[] { new string('x', 130) } });

        Expect(vectors.Count > 10, "invalid vectors");
        var kinds = new IEvent[] { new U16(), new I64(), new F32(), new Texts() };
        foreach (Match invalid in vectors)
        {
            IEvent kind = kinds.Single(it => it.Name == invalid.Groups[1].Value);
            var reader = new Reader(Bytes(invalid));
            Throws<ThrongException>(() => { kind.Read(reader); reader.End(); }, "");
        }
    }

    static byte[] Bytes(Match vector) =>
        Regex.Matches(vector.Groups[2].Value, "..").Cast<Match>().Select(it => Convert.ToByte(it.Value, 16)).ToArray();

    /// <summary>The value has the next vector's bytes, and so has what is read from them.</summary>
    static void Agrees<T>(Queue<Match> vectors, T value) where T : struct, IEvent
    {
        Match vector = vectors.Dequeue();
        var reader = new Reader(Bytes(vector));
        foreach (T written in new[] { value, reader.Record<T>() })
        {
            var writer = new Writer();
            writer.Record(written);
            Expect(value.Name == vector.Groups[1].Value && writer.ToArray().SequenceEqual(Bytes(vector)), vector.Value);
        }
        reader.End();
    }

    static void Until(Client client, List<ClientEvent> events, Func<bool> done, string what)
    {
        for (int frame = 0; !done(); frame++)
        {
            Expect(frame < 6000, what);
            client.Poll();
            while (client.NextEvent(out ClientEvent next)) events.Add(next);
            client.Flush();
            Thread.Sleep(10);
        }
    }

    static void Realm(string server)
    {
        Throws<ArgumentException>(() => new Client(new Options()), "`server` is null");
        var events = new List<ClientEvent>();
        using var client = new Client(new Options { Server = server, Cache = "", Map = "plaza", LatencyMs = 80 });
        Until(client, events, () => client.State.Predicting && client.State.InView > 0 && client.State.RoundTripMs >= 80 && client.ContentJson() != null, "play");
        EntityId avatar = client.State.Avatar;
        ClientEvent accepted = events.First(it => it.Kind == EventKind.Accepted);
        Expect(events.Any(it => it.Kind == EventKind.Entered && it.Name == "plaza" && it.Subject == avatar), "the plaza");
        Expect(client.State.TickHz == 30 && client.Entities().Any(it => it.Id == avatar), "the avatar in view");
        Expect(client.GetJson(avatar, "health.current") == client.Get(avatar, Fields.HealthCurrent).Value.ToString(), "health");
        Expect(client.SendJson("cast", "{\"spell\": \"nothing\"}"), "a command as JSON");
        Until(client, events, () => events.Any(it => it.Name == "cast_refused"), "its answer");
        Throws<ArgumentException>(() => client.SendJson("cast", "{}"), "value.spell: expected text");

        client.RequestLocale("fr", "de-AT");
        Until(client, events, () => client.Translate("Dog") != null, "the locale");
        Expect(client.Translate("Dog") == "Hund" && client.Translate("Dogs?") == "Dogs?", "a translation");

        client.Press(StepAction.Up);
        Until(client, events, () => client.Entities().Any(it => it.Id == avatar && it.Position.Y > 0.5f), "a jump");

        List<string> causes = client.Mismatches(Schema.All);
        Expect(causes[0] == "the server's field `health.max` is u32, and the bindings have text", causes[0]);
        Expect(causes.Count == Schema.All.Length - 1, "only health.current to agree");
        Throws<MismatchException>(() => client.Get(avatar, Fields.HealthMax), "`health.max`");
        Throws<MismatchException>(() => client.Send(new Throng.Game.Commands.Cast()), "`cast`");
        Throws<MismatchException>(() => client.TryRead(events.First(it => it.Name == "content"), out Content _), "`content`");

        var again = new Client(new Options { Server = server, Cache = "", Credentials = Credentials.Token, Secret = accepted.Text });
        Until(again, new List<ClientEvent>(), () => again.State.Phase == Phase.Playing, "the guest's return");
        Until(client, events, () => client.State.Phase == Phase.Closed, "the first session's end");
        Expect(events.Last().Name == "replaced", events.Last().Text);
        again.Dispose();
        Throws<ObjectDisposedException>(again.Poll, "");
    }
}
