// The names that the standard library and POSIX take for themselves, and that a generated header must leave alone.
#pragma once

#include <warptune/detail/support/strings.hpp>

namespace warptune::detail {

/// Whether a header of standard C++, or one of POSIX that capture includes, defines `name` as a macro without
/// parameters. A name that ends in an underscore never is one.
inline bool is_standard_macro(const std::string& name) {
  constexpr std::string_view names =
      " ADJ_ESTERROR ADJ_FREQUENCY ADJ_MAXERROR ADJ_MICRO ADJ_NANO ADJ_OFFSET ADJ_OFFSET_SINGLESHOT ADJ_OFFSET_SS_READ"
      " ADJ_SETOFFSET ADJ_STATUS ADJ_TAI ADJ_TICK ADJ_TIMECONST AIO_PRIO_DELTA_MAX ATOMIC_FLAG_INIT AT_EACCESS"
      " AT_EMPTY_PATH AT_FDCWD AT_NO_AUTOMOUNT AT_RECURSIVE AT_REMOVEDIR BIG_ENDIAN BOOL_MAX BOOL_WIDTH BUFSIZ"
      " BYTE_ORDER CHARCLASS_NAME_MAX CHAR_BIT CHAR_MAX CHAR_MIN CHAR_WIDTH CLOCKS_PER_SEC CLOCK_TAI COLL_WEIGHTS_MAX"
      " CPU_SETSIZE CSIGNAL DECIMAL_DIG DELAYTIMER_MAX DN_ACCESS DN_ATTRIB DN_CREATE DN_DELETE DN_MODIFY DN_MULTISHOT"
      " DN_RENAME E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EADV EAFNOSUPPORT EAGAIN EALREADY EBADE EBADF EBADFD EBADMSG"
      " EBADR EBADRQC EBADSLT EBFONT EBUSY ECANCELED ECHILD ECHRNG ECOMM ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK"
      " EDEADLOCK EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG EHOSTDOWN EHOSTUNREACH EHWPOISON EIDRM EILSEQ"
      " EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR EISNAM EKEYEXPIRED EKEYREJECTED EKEYREVOKED EL2HLT EL2NSYNC EL3HLT"
      " EL3RST ELIBACC ELIBBAD ELIBEXEC ELIBMAX ELIBSCN ELNRNG ELOOP EMEDIUMTYPE EMFILE EMLINK EMSGSIZE EMULTIHOP"
      " ENAMETOOLONG ENAVAIL ENETDOWN ENETRESET ENETUNREACH ENFILE ENOANO ENOBUFS ENOCSI ENODATA ENODEV ENOENT ENOEXEC"
      " ENOKEY ENOLCK ENOLINK ENOMEDIUM ENOMEM ENOMSG ENONET ENOPKG ENOPROTOOPT ENOSPC ENOSR ENOSTR ENOSYS ENOTBLK"
      " ENOTCONN ENOTDIR ENOTEMPTY ENOTNAM ENOTRECOVERABLE ENOTSOCK ENOTSUP ENOTTY ENOTUNIQ ENXIO EOF EOPNOTSUPP"
      " EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE ERANGE EREMCHG EREMOTE"
      " EREMOTEIO ERESTART ERFKILL EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESRMNT ESTALE ESTRPIPE ETIME ETIMEDOUT"
      " ETOOMANYREFS ETXTBSY EUCLEAN EUNATCH EUSERS EWOULDBLOCK EXDEV EXFULL EXIT_FAILURE EXIT_SUCCESS EXPR_NEST_MAX"
      " FAPPEND FASYNC FD_CLOEXEC FD_SETSIZE FE_ALL_EXCEPT FE_DFL_ENV FE_DFL_MODE FE_DIVBYZERO FE_DOWNWARD FE_INEXACT"
      " FE_INVALID FE_NOMASK_ENV FE_OVERFLOW FE_TONEAREST FE_TOWARDZERO FE_UNDERFLOW FE_UPWARD FFSYNC FILENAME_MAX"
      " FNDELAY FNONBLOCK FOPEN_MAX FP_INFINITE FP_NAN FP_NORMAL FP_SUBNORMAL FP_ZERO F_LOCK F_NOTIFY F_OK F_TEST"
      " F_TLOCK F_ULOCK HOST_NAME_MAX INFINITY INT_MAX INT_MIN INT_WIDTH IOV_MAX LC_ADDRESS LC_ALL LC_COLLATE LC_CTYPE"
      " LC_GLOBAL_LOCALE LC_IDENTIFICATION LC_MEASUREMENT LC_MESSAGES LC_MONETARY LC_NAME LC_NUMERIC LC_PAPER"
      " LC_TELEPHONE LC_TIME LINE_MAX LITTLE_ENDIAN LLONG_MAX LLONG_MIN LLONG_WIDTH LOCK_EX LOCK_MAND LOCK_NB"
      " LOCK_READ LOCK_RW LOCK_SH LOCK_UN LOCK_WRITE LOGIN_NAME_MAX LONG_BIT LONG_LONG_MAX LONG_LONG_MIN LONG_MAX"
      " LONG_MIN LONG_WIDTH L_INCR L_SET L_XTND L_ctermid L_cuserid L_tmpnam MATH_ERREXCEPT MATH_ERRNO MAXFLOAT"
      " MAX_CANON MAX_HANDLE_SZ MAX_INPUT MB_CUR_MAX MB_LEN_MAX MINSIGSTKSZ MOD_CLKA MOD_CLKB MOD_ESTERROR"
      " MOD_FREQUENCY MOD_MAXERROR MOD_MICRO MOD_NANO MOD_OFFSET MOD_STATUS MOD_TAI MOD_TIMECONST MQ_PRIO_MAX M_E M_El"
      " M_PIl NAME_MAX NAN NFDBITS NGREG NGROUPS_MAX NSIG NZERO O_ACCMODE O_APPEND O_ASYNC O_CLOEXEC O_CREAT O_DIRECT"
      " O_DIRECTORY O_DSYNC O_EXCL O_FSYNC O_LARGEFILE O_NDELAY O_NOATIME O_NOCTTY O_NOFOLLOW O_NONBLOCK O_PATH"
      " O_RDONLY O_RDWR O_RSYNC O_SYNC O_TMPFILE O_TRUNC O_WRONLY PATH_MAX PDP_ENDIAN PIPE_BUF PTRDIFF_MAX PTRDIFF_MIN"
      " PTRDIFF_WIDTH P_tmpdir RAND_MAX RENAME_EXCHANGE RENAME_NOREPLACE RENAME_WHITEOUT RE_DUP_MAX RTSIG_MAX R_OK"
      " SA_INTERRUPT SA_RESETHAND SA_RESTART SA_SIGINFO SA_STACK SCHAR_MAX SCHAR_MIN SCHAR_WIDTH SCHED_BATCH"
      " SCHED_DEADLINE SCHED_FIFO SCHED_IDLE SCHED_ISO SCHED_OTHER SCHED_RESET_ON_FORK SCHED_RR SEEK_CUR SEEK_DATA"
      " SEEK_END SEEK_HOLE SEEK_SET SEM_VALUE_MAX SHRT_MAX SHRT_MIN SHRT_WIDTH SIGABRT SIGALRM SIGBUS SIGCHLD SIGCLD"
      " SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF SIGPWR SIGQUIT SIGRTMAX"
      " SIGRTMIN SIGSEGV SIGSTKFLT SIGSTKSZ SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1"
      " SIGUSR2 SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ SIG_BLOCK SIG_DFL SIG_ERR SIG_HOLD SIG_IGN SIG_SETMASK SIG_UNBLOCK"
      " SIZE_MAX SIZE_WIDTH SSIZE_MAX STA_CLK STA_CLOCKERR STA_DEL STA_FLL STA_FREQHOLD STA_INS STA_MODE STA_NANO"
      " STA_PLL STA_RONLY STA_UNSYNC STDERR_FILENO STDIN_FILENO STDOUT_FILENO S_ISGID S_ISUID S_ISVTX TIMER_ABSTIME"
      " TIME_UTC TMP_MAX TTY_NAME_MAX UCHAR_MAX UCHAR_WIDTH ULLONG_MAX ULLONG_WIDTH ULONG_LONG_MAX ULONG_MAX"
      " ULONG_WIDTH USHRT_MAX USHRT_WIDTH UTIME_NOW UTIME_OMIT WCHAR_MAX WCHAR_MIN WCHAR_WIDTH WCONTINUED WEOF WEXITED"
      " WINT_MAX WINT_MIN WINT_WIDTH WNOHANG WNOWAIT WORD_BIT WSTOPPED WUNTRACED W_OK X_OK math_errhandling sa_handler"
      " sa_sigaction si_addr si_addr_lsb si_arch si_band si_call_addr si_fd si_int si_lower si_overrun si_pid si_pkey"
      " si_ptr si_status si_stime si_syscall si_timerid si_uid si_upper si_utime si_value ";
  // No pattern may cover a name that a kernel's parameter is likely to have, as M_* would cover M_TILE.
  constexpr std::string_view patterns =
      " ATOMIC_*_LOCK_FREE AT_STATX_* AT_SYMLINK_* BC_*_MAX CLOCK_*TIME* CLOCK_MONOTONIC* CLONE_* CLOSE_RANGE_* DBL_*"
      " FALLOC_FL_* FLT_* FP_?LOGB* FP_FAST_FMA* FP_INT_* FP_XSTATE_* F_*LCK F_*SEAL* F_DUPFD* F_GET* F_OFD_* F_SET*"
      " HUGE_VAL* INT16_M?? INT32_M?? INT64_M?? INT8_M?? INT???_WIDTH INT??_WIDTH INT?_WIDTH INTMAX_M?? INTPTR_M??"
      " INT_*_MAX INT_*_MIN INT_*_WIDTH LC_*_MASK LDBL_* M_2_SQRTPI* M_?_PI* M_Ef* M_LN10* M_LN2* M_LOG10E* M_LOG2E*"
      " M_PI M_PI_* M_PIf* M_SQRT* NL_*MAX POSIX_* PRIX* PRId* PRIi* PRIo* PRIu* PRIx* PTHREAD_* RW?_WRITE_LIFE_*"
      " SA_NO* SA_ON* SCN* SIG_ATOMIC_* SNAN* SPLICE_F_* STA_PPS* SYNC_FILE_RANGE_* S_I?GRP S_I?OTH S_I?USR S_IF*"
      " S_IRWX? UINT*_MAX UINT*_WIDTH XATTR_* sigev_* st_?time ";
  static const std::vector<std::string_view> each_pattern = split(trimmed(patterns), ' ');
  const auto fits = [&](std::string_view pattern) {
    return name.starts_with(pattern.front()) && matches(pattern, name, letter_case::exact);
  };
  return !name.ends_with('_') && (is_among(names, name) || std::ranges::any_of(each_pattern, fits));
}

/// Whether the C library declares `name` at global scope, where no namespace can then have it. Of its 1,600 names,
/// these are the ones that someone might give a header, and those that a header uses.
inline bool is_global_of_c_library(const std::string& name) {
  constexpr std::string_view names =
      " abort abs access acos acosh alarm alloca asin asinh atan atan2 atanh atexit basename bsearch calloc cbrt ceil"
      " clock clone close copysign cos cosh crypt daemon div dup environ erf erfc exit exp exp10 exp2 expm1 fabs fadd"
      " fcntl fdim fdiv ffma ffs finite flock floor fma fmax fmin fmod fmul fork fprintf fputs free frexp fsqrt fsub"
      " gamma getenv hypot index isinf isnan j0 j1 jn kill labs ldexp lgamma link log log10 log1p log2 logb lseek main"
      " malloc memchr memcmp memcpy memmove memset modf nan nice off_t open pause perror pipe pow printf pwrite qsort"
      " raise rand random read realloc remainder remove rename rewind rint round scanf select sigfillset signal"
      " signbit sigset_t sin sincos sinh size_t sleep snprintf splice sqrt ssize_t stat stderr stdin stdout strcat"
      " strcmp strcpy strerror strlen swab sync system tan tanh tee tgamma time timespec timeval timezone tm trunc "
      "truncate"
      " uint ulong ushort write y0 y1 yn"
      // nvcc adds these to every file.
      " cospi dim3 double2 erfcinv erfcx erfinv fdivide float2 float3 float4 int2 int3 int4 max min norm norm3d norm4d"
      " normcdf normcdfinv rcbrt rhypot rnorm rsqrt sincospi sinpi umax umin ";
  return is_among(names, name) || name.starts_with("pthread_") || matches("int*_t", name) || matches("uint*_t", name);
}

/// Compilers keep their own macros and keywords under such names.
inline bool is_reserved_name(std::string_view name) {
  return name.size() > 1 && name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
}

}  // namespace warptune::detail
