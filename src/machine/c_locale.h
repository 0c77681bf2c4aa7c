/* Switches the calling thread to the "C" locale, so that Hyla's files use a decimal point in any
   program locale. */
#ifndef SRC_MACHINE_C_LOCALE_H
#define SRC_MACHINE_C_LOCALE_H

#include <locale.h>

struct c_locale {
    locale_t installed; /* 0, with errno set, if the thread's locale could not be changed */
    locale_t previous;
};

/* The caller must pass the result to leave_c_locale on the same thread. */
static inline struct c_locale enter_c_locale(void)
{
    const locale_t installed = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (struct c_locale){installed, uselocale(installed)};
}

static inline void leave_c_locale(struct c_locale locale)
{
    uselocale(locale.previous);
    if (locale.installed)
        freelocale(locale.installed);
}

#endif
