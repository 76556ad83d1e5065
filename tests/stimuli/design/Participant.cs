// Plays a scripted participant through a list: Participant TRIALS_CSV PARTICIPANT LOG_FOLDER [STOP]
// Each turns the object straight to the target, from 0.5 s on and at 240 degrees a second.
// With STOP, the program dies in the middle of that trial.
using System;
using System.Globalization;
using System.IO;
using System.Threading;

static class Participant
{
    static double[] Times(double[] a, double[] b)
    {
        return new[] {
            a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
            a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
            a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
            a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2] };
    }

    static void Main(string[] args)
    {
        Thread.CurrentThread.CurrentCulture = new CultureInfo("de-DE");
        Console.WriteLine(1.5);
        var logger = new TrialLogger(File.ReadAllText(args[0]), args[1], args[2]);
        double onset = 1234.5;
        foreach (var trial in logger.Trials)
        {
            double[] start = Array.ConvertAll(trial.Movable, x => (double)x);
            double[] target = Array.ConvertAll(trial.Target, x => (double)x);
            double[] way = Times(target, new[] { -start[0], -start[1], -start[2], start[3] });
            double size = Math.Sqrt(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]) + 1e-12;
            double rt = 1.5 + trial.Number / 200.0;
            logger.Begin(trial, onset);
            for (double t = 0; t < rt; t += 1 / 72.0)
            {
                double deg = Math.Min(Math.Max(t - 0.5, 0) * 240, trial.DisparityDeg);
                double half = deg * Math.PI / 360, k = Math.Sin(half) / size * (way[3] < 0 ? -1 : 1);
                double[] q = Times(new[] { way[0] * k, way[1] * k, way[2] * k, Math.Cos(half) }, start);
                logger.Frame(onset + t, q[0], q[1], q[2], q[3], trial.DisparityDeg > 0 && t > 0.4);
            }
            if (args.Length > 3 && trial.Number == int.Parse(args[3]))
                System.Diagnostics.Process.GetCurrentProcess().Kill();
            bool saysSame = trial.IsMatch != (trial.Number % 10 == 0);
            bool pressedLeft = saysSame == (trial["same_side"] == "left");
            if (trial.Number == 7) logger.TimeOut();
            else logger.Answer(onset + rt, pressedLeft == trial.SameIsLeft);
            logger.Frame(onset + rt + 0.1, 0, 0, 0, 1);
            onset += rt + 1;
        }
        logger.Dispose();
    }
}
