// Logs in as a guest, walks up to the nearest dog and kills it. docs/clients.md says how to build it.
using System;
using System.Threading;
using Throng;
using Throng.Game;
using Throng.Game.Components;
using Throng.Game.Events;
using Commands = Throng.Game.Commands;

static class Program
{
    static int Main(string[] args)
    {
        using var client = new Client(new Options { Server = args.Length > 0 ? args[0] : "http://127.0.0.1:8080" });
        double nextThought = 0;
        for (int frame = 0; frame < 60 * 120; frame++)
        {
            client.Poll();
            while (client.NextEvent(out ClientEvent next))
            {
                if (next.Kind == EventKind.Closed) return Fail(next.Text);
                if (next.Kind == EventKind.Accepted)
                {
                    Console.WriteLine($"playing as {next.Name}");
                    var causes = client.Mismatches(Schema.All);
                    if (causes.Count > 0) return Fail(causes[0]);
                }
                if (next.Kind == EventKind.Entered) nextThought = 0;
                if (client.TryRead(next, out Damaged hit) && next.Other.HasValue && next.Other.Value == client.State.Avatar)
                {
                    Console.WriteLine($"hit for {hit.Amount}");
                }
                if (client.TryRead(next, out Killed killed) && killed.Kind == "mob.dog")
                {
                    Console.WriteLine("killed the dog");
                    return 0;
                }
            }
            State state = client.State;
            if (state.Phase == Phase.Playing && state.Tick >= nextThought)
            {
                nextThought = state.Tick + state.TickHz / 3.0;
                Hunt(client);
            }
            client.Flush();
            Thread.Sleep(16);
        }
        return Fail(client.FetchError ?? "no dog was killed in two minutes");
    }

    static void Hunt(Client client)
    {
        if (!client.TryGetEntity(client.State.Avatar, out Entity me)) return;
        Entity? nearest = null;
        foreach (Entity entity in client.Entities())
        {
            bool isDog = client.Get(entity.Id, Fields.IdentityKind).Or("") == "mob.dog";
            bool alive = client.Get<Health>(entity.Id).Current.Or(0) > 0;
            if (isDog && alive && (nearest == null || Distance(me, entity) < Distance(me, nearest.Value))) nearest = entity;
        }
        if (!(nearest is Entity dog)) return;
        if (Distance(me, dog) > 2)
        {
            client.WalkTo(dog.Position);
        }
        else
        {
            client.Steer(0, 0);
            client.Send(new Commands.Cast { Spell = "strike", Target = dog.Id });
        }
    }

    static double Distance(Entity a, Entity b)
    {
        Vec3 from = a.Position, to = b.Position;
        return Math.Sqrt(Math.Pow(to.X - from.X, 2) + Math.Pow(to.Y - from.Y, 2) + Math.Pow(to.Z - from.Z, 2));
    }

    static int Fail(string cause)
    {
        Console.Error.WriteLine(cause);
        return 1;
    }
}
