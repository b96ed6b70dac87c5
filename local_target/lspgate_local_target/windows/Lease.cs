// Ties a channel's processes to the watchdog. Like the other files here, it is C# 5, which is all
// that Windows PowerShell compiles.
namespace Lspgate
{
    using System;
    using System.Diagnostics;
    using System.Runtime.InteropServices;
    using System.Text;
    using System.Threading;

    public static class Lease
    {
        const int ExtendedLimits = 9, KillOnClose = 0x2000, FlagsOffset = 16, TerminateAccess = 8;

        // Puts this process, and so all that it starts, in a job that ends with it.
        public static void Take(string mark, string watchdogMark, int watchdogId)
        {
            Process self = Process.GetCurrentProcess();
            IntPtr job = CreateJobObjectW(IntPtr.Zero, mark);
            byte[] limits = new byte[IntPtr.Size == 8 ? 144 : 112];
            BitConverter.GetBytes(KillOnClose).CopyTo(limits, FlagsOffset);
            if (!SetInformationJobObject(job, ExtendedLimits, limits, limits.Length)
                || !AssignProcessToJobObject(job, self.Handle))
                throw new InvalidOperationException("no job object can be made");
            if (watchdogMark != "")
            {
                if (!Visit(watchdogMark, false))
                    throw new InvalidOperationException("it is not the same run of the system");
                Process watchdog = Process.GetProcessById(watchdogId);
                ThreadStart follow = () => { watchdog.WaitForExit(); Visit(mark, true); };
                new Thread(follow) { IsBackground = true }.Start();
            }
            byte[] line = Encoding.ASCII.GetBytes(mark + self.Id + "\n");
            Console.OpenStandardOutput().Write(line, 0, line.Length);
        }

        // Whether the job with this mark still exists. With `end`, all that runs in it is ended.
        public static bool Visit(string mark, bool end)
        {
            IntPtr job = OpenJobObjectW(TerminateAccess, false, mark);
            if (job == IntPtr.Zero) return false;
            if (end) TerminateJobObject(job, 1);
            CloseHandle(job);
            return true;
        }

        [DllImport("kernel32", CharSet = CharSet.Unicode)]
        static extern IntPtr CreateJobObjectW(IntPtr security, string name);
        [DllImport("kernel32", CharSet = CharSet.Unicode)]
        static extern IntPtr OpenJobObjectW(int access, bool inherit, string name);
        [DllImport("kernel32")]
        static extern bool SetInformationJobObject(IntPtr job, int kind, byte[] data, int size);
        [DllImport("kernel32")]
        static extern bool AssignProcessToJobObject(IntPtr job, IntPtr process);
        [DllImport("kernel32")]
        static extern bool TerminateJobObject(IntPtr job, int code);
        [DllImport("kernel32")]
        static extern bool CloseHandle(IntPtr handle);
    }
}
