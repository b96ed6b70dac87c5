// The helper on Windows. It answers what helper.sh answers, in the same words. A request is one
// line of words in base64: a token, an operation, and its arguments.
namespace Lspgate
{
    using System;
    using System.Collections.Generic;
    using System.IO;
    using System.Runtime.InteropServices;
    using System.Security.Cryptography;
    using System.Text;
    using System.Threading;
    using Microsoft.Win32.SafeHandles;

    public static class Helper
    {
        static readonly Dictionary<string, Tree> trees = new Dictionary<string, Tree>();
        static readonly Timer watchdog = new Timer(state => Environment.Exit(1));
        static int leaseMilliseconds;

        public static void Serve(Func<string, string, string> findProgram)
        {
            StreamReader input = new StreamReader(Console.OpenStandardInput());
            Stream output = Console.OpenStandardOutput();
            for (string line; (line = input.ReadLine()) != null;)
            {
                byte[][] raw = Array.ConvertAll(line.Split(' '), Convert.FromBase64String);
                string[] words = Array.ConvertAll(raw, word => Encoding.UTF8.GetString(word));
                MemoryStream reply = new MemoryStream(), attached = new MemoryStream();
                string text;
                try { text = Answer(words, raw, attached, findProgram); }
                catch (IOException error) { text = error.Message; }
                catch (UnauthorizedAccessException error) { text = error.Message; }
                catch (ArgumentException error) { text = error.Message; }
                catch (NotSupportedException error) { text = error.Message; }
                byte[][] parts = { Bytes("\n" + text), attached.ToArray(), Bytes(words[0] + "\n") };
                foreach (byte[] part in parts) reply.Write(part, 0, part.Length);
                reply.WriteTo(output);
            }
            Environment.Exit(0);
        }

        static string Answer(
            string[] words, byte[][] raw, Stream attached, Func<string, string, string> findProgram)
        {
            string first = words.Length > 2 ? words[2] : "", answer = "";
            switch (words[1])
            {
                case "hello":
                    string data = Path.Combine(Variable("LOCALAPPDATA"), "lspgate", "remote");
                    string path = Variable("PATH").Replace("\"", "").Replace(';', '\n');
                    return string.Join("\0", "", "", Variable("USERPROFILE"), data, "", path);
                case "real":
                    return Real(first);
                case "kinds":
                    for (int at = 2; at < words.Length; at++)
                        answer += File.Exists(words[at]) ? "f"
                            : Directory.Exists(words[at]) ? "d" : "-";
                    return answer;
                case "page":
                    return Page(first, int.Parse(words[3]), int.Parse(words[4]),
                        int.Parse(words[5]), attached);
                case "store":
                    return Change(first, raw[3]);
                case "remove":
                    return Change(first, null);
                case "move":
                    if (File.Exists(first) || Directory.Exists(first)) return "it exists";
                    Directory.CreateDirectory(Path.GetDirectoryName(first));
                    if (File.Exists(words[3])) File.Move(words[3], first);
                    else Directory.Move(words[3], first);
                    break;
                case "prune":
                    Directory.Delete(first);
                    break;
                case "programs":
                    for (int at = 3; at < words.Length; at++)
                        answer += findProgram(first, words[at]) + "\0";
                    return answer;
                case "scan":
                    if (!trees.ContainsKey(first)) trees[first] = new Tree();
                    return trees[first].Scan(words, attached);
                case "forget":
                    trees.Remove(first);
                    break;
                case "sweep":
                    return Lease.Visit(words[3], true) ? "ending" : "";
                case "keep":
                    leaseMilliseconds = 1000 * int.Parse(words[3]);
                    goto case "beat";
                case "beat":
                    watchdog.Change(leaseMilliseconds, Timeout.Infinite);
                    break;
            }
            return answer; // Also for `hold`: a job needs no note of its members.
        }

        static string Page(string path, int limit, int length, int number, Stream attached)
        {
            if (!File.Exists(path)) return Directory.Exists(path) ? "folder" : "missing";
            long size;
            byte[] data = Read(path, limit, out size);
            if (data == null) return "large " + size;
            int start = Math.Min(number * length, data.Length);
            attached.Write(data, start, Math.Min(length, data.Length - start));
            return "file " + data.Length + " " + Hash(data) + "\n";
        }

        static string Change(string path, byte[] data)
        {
            if (Directory.Exists(path)) return "it is a folder";
            bool exists = File.Exists(path);
            if (exists && new FileInfo(path).IsReadOnly) return "it is read-only";
            if (data == null)
            {
                if (exists) File.Delete(path);
                return "";
            }
            string folder = Directory.CreateDirectory(Path.GetDirectoryName(path)).FullName;
            string draft = Path.Combine(folder, ".lspgate-" + Path.GetRandomFileName());
            try
            {
                File.WriteAllBytes(draft, data);
                if (exists) File.Replace(draft, path, null); else File.Move(draft, path);
            }
            finally { File.Delete(draft); }
            return "";
        }

        // With links resolved, and each name in the case that it has on disk.
        internal static string Real(string path)
        {
            using (SafeFileHandle handle = Open(path, 0))
            {
                StringBuilder name = new StringBuilder(32768);
                if (!handle.IsInvalid
                    && GetFinalPathNameByHandleW(handle, name, name.Capacity, 0) > 0)
                    return name.ToString();
            }
            int cut = path.LastIndexOf('\\');
            return cut < 3 ? path : Real(path.Substring(0, cut)) + path.Substring(cut);
        }

        // Null for a file over the limit. An editor may go on writing, renaming and deleting it.
        internal static byte[] Read(string path, int limit, out long size)
        {
            FileShare shared = FileShare.ReadWrite | FileShare.Delete;
            using (FileStream file = new FileStream(path, FileMode.Open, FileAccess.Read, shared))
            {
                size = file.Length;
                return size > limit ? null : new BinaryReader(file).ReadBytes((int)size);
            }
        }

        internal static string Hash(byte[] data)
        {
            using (SHA256 sha = SHA256.Create())
                return BitConverter.ToString(sha.ComputeHash(data))
                    .Replace("-", "").ToLowerInvariant();
        }

        internal static SafeFileHandle Open(string path, int access)
        {
            const int ShareAll = 7, OpenExisting = 3, FoldersToo = 0x02000000;
            string unlimited =
                path.StartsWith(@"\\") ? @"\\?\UNC" + path.Substring(1) : @"\\?\" + path;
            return CreateFileW(
                unlimited, access, ShareAll, IntPtr.Zero, OpenExisting, FoldersToo, IntPtr.Zero);
        }

        static string Variable(string name)
        {
            return Environment.GetEnvironmentVariable(name) ?? "";
        }

        static byte[] Bytes(string text) { return Encoding.UTF8.GetBytes(text); }

        [DllImport("kernel32", CharSet = CharSet.Unicode)]
        static extern SafeFileHandle CreateFileW(
            string path, int access, int share, IntPtr security,
            int creation, int flags, IntPtr template);
        [DllImport("kernel32", CharSet = CharSet.Unicode)]
        static extern int GetFinalPathNameByHandleW(
            SafeFileHandle file, StringBuilder name, int size, int flags);
    }
}
