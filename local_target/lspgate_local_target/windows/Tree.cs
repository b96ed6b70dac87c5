// Scanning a tree on Windows, with the reply of `scan` in helper.sh.
namespace Lspgate
{
    using System;
    using System.Collections.Generic;
    using System.IO;
    using System.Runtime.InteropServices;
    using System.Text;
    using Microsoft.Win32.SafeHandles;

    class Tree
    {
        const long TwoSeconds = 20000000;
        const int MostHashed = 8388608, MostAttached = 65536;

        class Entry
        {
            public string Name;
            public bool IsFolder, IsLink;
            public long Id, Size, Written, Changed;
        }

        Dictionary<string, Entry> last = new Dictionary<string, Entry>(), listing;
        long lastTime = long.MaxValue;
        string root;
        int most;
        string[] skipped, packages, closed;

        public string Scan(string[] words, Stream attached)
        {
            root = words[3].TrimEnd('\\');
            most = int.Parse(words[4]);
            skipped = words[5].Split('\n');
            packages = words[6].Split('\n');
            closed = words[7].Split('\n');
            long now = DateTime.UtcNow.ToFileTimeUtc();
            long since = Math.Min(lastTime, now) - TwoSeconds;
            listing = new Dictionary<string, Entry>();
            Walk(".", false);

            StringBuilder reply = new StringBuilder();
            string sizes = "";
            int offers = 4;
            foreach (KeyValuePair<string, Entry> item in listing)
            {
                Entry entry = item.Value;
                bool differs = !last.Remove(item.Key);
                if (differs) reply.Append("+" + item.Key + "\n");
                if (entry == null || entry.IsFolder || entry.Changed < since) continue;
                byte[] data = TryRead(entry.Name);
                reply.Append((data == null ? "?" : Helper.Hash(data) + "  ") + entry.Name + "\n");
                if (data == null || !differs || data.Length > MostAttached || offers-- <= 0)
                    continue;
                attached.Write(data, 0, data.Length);
                sizes += " " + data.Length;
            }
            foreach (string line in last.Keys) reply.Append("-" + line + "\n");
            last = listing;
            lastTime = now;
            return reply + "end" + sizes + "\n";
        }

        void Walk(string folder, bool holdsPackages)
        {
            bool isClosed = Array.IndexOf(closed, folder) >= 0;
            foreach (Entry entry in List(Whole(folder)))
            {
                string name = entry.Name;
                entry.Name = folder + "/" + name;
                if (listing.Count >= most) return;
                if (entry.IsFolder && Array.IndexOf(skipped, name) >= 0) continue;
                if (isClosed && !name.StartsWith("lib", StringComparison.OrdinalIgnoreCase)
                    && name != "conda-meta" && name != "pyvenv.cfg" && name != "CACHEDIR.TAG")
                    continue;
                bool isPackages = Array.IndexOf(packages, name) >= 0;
                bool enter = entry.IsFolder && (!holdsPackages || name.StartsWith("@"));
                if (entry.IsLink && !Follow(entry)) continue;
                if (!enter || entry.IsLink)
                {
                    string mode = entry.IsFolder ? "4000" : "8000";
                    string signature =
                        string.Join(":", mode, entry.Id, entry.Size, entry.Written, entry.Changed);
                    listing[signature + " " + entry.Name] = entry;
                }
                // Of linked folders only libraries are entered. Others could loop.
                string mark = Whole(entry.Name + "/pyvenv.cfg");
                if (enter && (!entry.IsLink || isPackages || File.Exists(mark)))
                    Walk(entry.Name, holdsPackages || isPackages);
            }
        }

        // Notes a link, and gives it the size and times of its file. False if it leads nowhere.
        bool Follow(Entry link)
        {
            listing["link " + link.Name] = null;
            if (link.IsFolder) return Directory.Exists(Whole(link.Name));
            string real = Helper.Real(Whole(link.Name));
            FileInfo file = new FileInfo(real.Replace(@"\\?\UNC", @"\").Replace(@"\\?\", ""));
            if (!file.Exists) return false;
            link.Size = file.Length;
            link.Written = link.Changed = file.LastWriteTimeUtc.ToFileTimeUtc();
            return true;
        }

        string Whole(string name)
        {
            return root + (name == "." ? @"\" : name.Substring(1).Replace('/', '\\'));
        }

        byte[] TryRead(string name)
        {
            long size;
            try { return Helper.Read(Whole(name), MostHashed, out size); }
            catch (IOException) { return null; }
            catch (UnauthorizedAccessException) { return null; }
        }

        // .NET's own listing lacks the time of the last change, which no copying tool sets back.
        // The offsets are those of FILE_ID_BOTH_DIR_INFO.
        static List<Entry> List(string folder)
        {
            const int ListAccess = 1, IdBothDirectoryInfo = 10;
            const int Folder = 0x10, Reparse = 0x400, Surrogate = 0x20000000;
            List<Entry> entries = new List<Entry>();
            byte[] data = new byte[16384];
            using (SafeFileHandle handle = Helper.Open(folder, ListAccess))
                while (!handle.IsInvalid
                    && GetFileInformationByHandleEx(handle, IdBothDirectoryInfo, data, data.Length))
                    for (int at = 0, step = 1; step != 0; at += step)
                    {
                        step = BitConverter.ToInt32(data, at);
                        int attributes = BitConverter.ToInt32(data, at + 56);
                        int nameBytes = BitConverter.ToInt32(data, at + 60);
                        int tag = BitConverter.ToInt32(data, at + 64);
                        Entry entry = new Entry
                        {
                            Name = Encoding.Unicode.GetString(data, at + 104, nameBytes),
                            IsFolder = (attributes & Folder) != 0,
                            IsLink = (attributes & Reparse) != 0 && (tag & Surrogate) != 0,
                            Written = BitConverter.ToInt64(data, at + 24),
                            Changed = BitConverter.ToInt64(data, at + 32),
                            Size = BitConverter.ToInt64(data, at + 40),
                            Id = BitConverter.ToInt64(data, at + 96),
                        };
                        // FAT has no time of change.
                        entry.Changed = Math.Max(entry.Changed, entry.Written);
                        if (entry.Name != "." && entry.Name != "..") entries.Add(entry);
                    }
            return entries;
        }

        [DllImport("kernel32")]
        static extern bool GetFileInformationByHandleEx(
            SafeFileHandle file, int kind, [Out] byte[] data, int size);
    }
}
