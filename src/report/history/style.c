// This file embeds style.css in the program. mk/report.mk rebuilds it when the style sheet changes.
#include "report/history/page.h"

__asm__(".pushsection .rodata\n"
        ".global page_style\n"
        ".hidden page_style\n"
        "page_style:\n"
        ".incbin \"src/report/history/style.css\"\n"
        ".byte 0\n"
        ".popsection\n");
