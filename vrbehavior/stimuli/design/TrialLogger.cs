// Reads one participant's list from trials.csv, and writes the frame log that vrbehavior reads.
// It uses no type of Unity's, and reads and writes the same text in every locale.
//
// To see what was planned, give each mesh a stage of its own. As a trial begins, point each stage's
// Z axis at the eyes, and tilt it about its X axis by ElevationDeg. Set and log the meshes' *local*
// rotations. Unity's mirroring of X on import is accounted for: leave it on, and give nothing a
// negative scale.
//
// Take every time from Time.realtimeSinceStartupAsDouble. Unity's game time advances by at most
// Time.maximumDeltaTime in a frame, so a freeze would shorten the response time.

using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Text;

public sealed class TrialLogger : IDisposable
{
    public sealed class Trial
    {
        internal readonly Dictionary<string, string> Cells = new Dictionary<string, string>();

        /// <summary>The trial's cell in any column of trials.csv.</summary>
        public string this[string column]
        {
            get
            {
                if (!Cells.ContainsKey(column))
                    throw new FormatException("trials.csv has no column " + column + ".");
                return Cells[column];
            }
        }

        public int Number { get { return int.Parse(this["trial"], Invariant); } }
        public int Block { get { return int.Parse(this["block"], Invariant); } }
        public bool IsPractice { get { return bool.Parse(this["practice"]); } }
        public bool IsMatch { get { return bool.Parse(this["is_match"]); } }
        public float DisparityDeg { get { return Parse("disparity_deg"); } }
        public float ElevationDeg { get { return Parse("elevation_deg"); } }

        /// <summary>"No-Action", "Action" or "Grab". A list that names no setup is Action.</summary>
        public string Setup { get { return Cells.ContainsKey("setup") ? this["setup"] : "Action"; } }

        /// <summary>Whether the left button means "same" for this participant.</summary>
        public bool SameIsLeft { get { return !Cells.ContainsKey("same_side") || this["same_side"] == "left"; } }

        /// <summary>The names of the meshes, without ".obj".</summary>
        public string TargetMesh { get { return this["shape"]; } }
        public string MovableMesh { get { return this["movable_shape"]; } }

        /// <summary>Local rotations at stimulus onset, as x, y, z and w.</summary>
        public float[] Target { get { return Rotation("target_q"); } }
        public float[] Movable { get { return Rotation("movable_q"); } }

        float[] Rotation(string q)
        {
            return new[] { Parse(q + "x"), Parse(q + "y"), Parse(q + "z"), Parse(q + "w") };
        }

        float Parse(string column)
        {
            return float.Parse(this[column], NumberStyles.Float, Invariant);
        }
    }

    static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    // The log's first frame tells how the movable object really stood, so the plan's is left out.
    static readonly string[] NotLogged =
    {
        "target_mesh", "movable_mesh", "movable_qx", "movable_qy", "movable_qz", "movable_qw",
    };

    /// <summary>The participant's trials, in order.</summary>
    public readonly List<Trial> Trials = new List<Trial>();

    /// <summary>Where the log is. An earlier log is never replaced: P01_2.csv follows P01.csv.</summary>
    public readonly string LogPath;

    readonly List<string> columns;
    readonly List<string> frames = new List<string>();
    readonly FileStream log;
    Trial current;
    double onsetS;

    /// <param name="trialsCsv">The text of trials.csv, not its path.</param>
    public TrialLogger(string trialsCsv, string participant, string logFolder)
    {
        string[] lines = trialsCsv.TrimStart('\uFEFF').Split('\r', '\n');
        columns = new List<string>(lines[0].Split(','));
        for (int row = 1; row < lines.Length; row++)
        {
            if (lines[row].Trim(' ', ',').Length == 0) continue;
            string[] cells = lines[row].Split(',');
            if (cells.Length != columns.Count || !columns.Contains("participant"))
                throw new FormatException(
                    "Save trials.csv with commas between its cells, and none within a cell.");
            var trial = new Trial();
            for (int i = 0; i < cells.Length; i++) trial.Cells[columns[i]] = cells[i].Trim();
            if (trial["participant"] == participant) Trials.Add(trial);
        }
        if (Trials.Count == 0)
            throw new ArgumentException("The text of trials.csv has no participant " + participant + ".");
        columns.RemoveAll(column => Array.IndexOf(NotLogged, column) >= 0);

        Directory.CreateDirectory(logFolder);
        LogPath = Path.Combine(logFolder, participant + ".csv");
        for (int n = 2; File.Exists(LogPath); n++)
            LogPath = Path.Combine(logFolder, participant + "_" + n.ToString(Invariant) + ".csv");
        log = new FileStream(LogPath, FileMode.CreateNew, FileAccess.Write, FileShare.Read);
        Write(string.Join(",", columns) + ",response_match,rt_s,time_s,qx,qy,qz,qw,held\n");
    }

    /// <summary>Call as the objects appear. Every time is in seconds, on one real-time clock.</summary>
    public void Begin(Trial trial, double timeS)
    {
        if (current != null)
            throw new InvalidOperationException("Call Answer or TimeOut to end the previous trial.");
        current = trial;
        onsetS = timeS;
        frames.Clear();
    }

    /// <summary>Call in every frame, with the movable object's local rotation.
    /// Set held from your grab events: true while the object is grabbed, and otherwise false.
    /// Leave it out if nothing is grabbed. Between trials and in No-Action this does nothing.</summary>
    public void Frame(double timeS, double x, double y, double z, double w, bool? held = null)
    {
        if (current == null || current.Setup == "No-Action") return;
        frames.Add(string.Join(",", Text(timeS - onsetS), Text(x), Text(y), Text(z), Text(w), Text(held)));
    }

    /// <summary>Call in place of Frame while tracking is lost.</summary>
    public void LostFrame(double timeS)
    {
        Frame(timeS, double.NaN, double.NaN, double.NaN, double.NaN);
    }

    /// <summary>Ends the trial with the participant's answer, and puts it on the disk.</summary>
    public void Answer(double timeS, bool same)
    {
        End(Text(same) + "," + Text(timeS - onsetS));
    }

    /// <summary>Ends the trial without an answer, and puts it on the disk.</summary>
    public void TimeOut()
    {
        End(",");
    }

    public void Dispose()
    {
        log.Dispose();
    }

    // Nothing is written during a trial, so that the disk never holds up a frame.
    void End(string response)
    {
        if (current == null) throw new InvalidOperationException("No trial is running. Call Begin first.");
        string lead = string.Join(",", columns.ConvertAll(column => current[column]));
        if (frames.Count == 0) frames.Add(",,,,,");
        var text = new StringBuilder();
        foreach (string frame in frames)
            text.Append(lead).Append(',').Append(response).Append(',').Append(frame).Append('\n');
        Write(text.ToString());
        current = null;
    }

    void Write(string text)
    {
        byte[] bytes = Encoding.UTF8.GetBytes(text);
        log.Write(bytes, 0, bytes.Length);
        log.Flush(true);
    }

    static string Text(double value)
    {
        return double.IsNaN(value) ? "" : value.ToString("F6", Invariant);
    }

    static string Text(bool? value)
    {
        return value.HasValue ? value.Value.ToString() : "";
    }
}
